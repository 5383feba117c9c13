/**
 * Says who may use `Section.workspace`. Its users overwrite each other's records, so there is one at a time, and a
 * second one is a fault in hinterland.
 */
export class Workspace {
  private user: string | undefined = undefined;

  take(user: string): void {
    if (this.user !== undefined)
      throw new Error(`hinterland: ${user} needs the workspace, which ${this.user} is using`);
    this.user = user;
  }

  release(): void {
    this.user = undefined;
  }

  use<Result>(user: string, work: () => Result): Result {
    this.take(user);
    try {
      return work();
    } finally {
      this.release();
    }
  }
}
