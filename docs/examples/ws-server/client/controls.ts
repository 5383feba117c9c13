import { towards, type Vector } from '../../common/vector.js';

/** Returns a function that tells which way the keys or the pointer ask the player to walk. */
export function watchControls(scene: HTMLElement, shoot: () => void): () => Vector {
  const held = new Set<string>();
  const isHeld = (...codes: string[]) => Number(codes.some((code) => held.has(code)));
  let pointed: Vector | undefined;

  function point(pointer: PointerEvent): void {
    const { x, y, width, height } = scene.getBoundingClientRect();
    pointed = pointer.buttons === 1 ? towards({ x: x + width / 2, y: y + height / 2 }, pointer, 1) : undefined;
  }

  addEventListener('keydown', (event) => {
    if (event.target !== document.body && (event.target instanceof HTMLInputElement || event.code === 'Space')) return;
    if (event.code === 'Space') shoot();
    held.add(event.code);
  });
  addEventListener('keyup', ({ code }) => held.delete(code));
  scene.addEventListener('pointerdown', point);
  addEventListener('pointermove', (pointer) => pointed && point(pointer));
  for (const type of ['pointerup', 'pointercancel']) {
    addEventListener(type, () => {
      pointed = undefined;
    });
  }
  // A key or a button that is released over a menu or another window sends nothing here.
  for (const type of ['blur', 'contextmenu']) {
    addEventListener(type, () => {
      pointed = undefined;
      held.clear();
    });
  }

  return () =>
    pointed ?? {
      x: isHeld('ArrowRight', 'KeyD') - isHeld('ArrowLeft', 'KeyA'),
      y: isHeld('ArrowDown', 'KeyS') - isHeld('ArrowUp', 'KeyW'),
    };
}
