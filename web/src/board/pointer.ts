import {
  MouseSensor,
  pointerWithin,
  TouchSensor,
  useSensor,
  useSensors,
  type Collision,
  type CollisionDetection,
} from '@dnd-kit/core';
import type { Target } from './drop';

const mouse = { activationConstraint: { distance: 5 } };
/** A finger has to rest on a card first. One that moves at once scrolls. */
const touch = { activationConstraint: { delay: 250, tolerance: 8 } };

export const useDragSensors = () => useSensors(useSensor(MouseSensor, mouse), useSensor(TouchSensor, touch));

/** Finds the cell under the pointer, and how many of its other cards lie above the pointer. */
export const cellUnderPointer: CollisionDetection = (args) => {
  const [hit] = pointerWithin(args);
  const cell = args.droppableContainers.find(({ id }) => id === hit?.id);
  const pointer = args.pointerCoordinates;
  if (!cell?.node.current || !pointer) return [];
  const above = [...cell.node.current.querySelectorAll<HTMLElement>('[data-card]')].filter((tile) => {
    const { top, height } = tile.getBoundingClientRect();
    return tile.dataset.card !== args.active.id && top + height / 2 < pointer.y;
  });
  const target: Target = { key: String(cell.data.current?.key), index: above.length };
  return [{ id: cell.id, data: { target } }];
};

export const targetOf = (collisions: Collision[] | null) =>
  (collisions?.[0]?.data?.target as Target | undefined) ?? null;
