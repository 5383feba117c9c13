import { towards, type Vector } from '../../common/vector.js';

/** Calls `steer` whenever the keys or the pointer ask for another direction. */
export function onHeading(steer: (heading: Vector) => void): void {
  const held = new Set<string>();
  const isHeld = (...codes: string[]) => Number(codes.some((code) => held.has(code)));

  function steerByKeys(): void {
    steer({
      x: isHeld('ArrowRight', 'KeyD') - isHeld('ArrowLeft', 'KeyA'),
      y: isHeld('ArrowDown', 'KeyS') - isHeld('ArrowUp', 'KeyW'),
    });
  }

  function steerByPointer(pointer: PointerEvent): void {
    if (pointer.buttons !== 0) steer(towards({ x: innerWidth / 2, y: innerHeight / 2 }, pointer, 1));
  }

  addEventListener('keydown', ({ code }) => {
    held.add(code);
    steerByKeys();
  });
  addEventListener('keyup', ({ code }) => {
    held.delete(code);
    steerByKeys();
  });
  // A key that is released in another window sends no keyup here.
  addEventListener('blur', () => {
    held.clear();
    steerByKeys();
  });
  addEventListener('pointerdown', steerByPointer);
  addEventListener('pointermove', steerByPointer);
  addEventListener('pointerup', steerByKeys);
}
