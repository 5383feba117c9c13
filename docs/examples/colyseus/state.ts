import { type SchemaType, schema } from '@colyseus/schema';

export const Body = schema({ category: 'uint32', x: 'float64', y: 'float64', radius: 'float64' }, 'Body');
export type Body = SchemaType<typeof Body>;

export const MeadowState = schema(
  {
    /** By entity id. With `view`, a client gets only those that were added to its StateView. */
    bodies: { map: Body, view: true },
    /** Each client's own entity id, by session id. */
    avatars: { map: 'float64' },
  },
  'MeadowState',
);
export type MeadowState = SchemaType<typeof MeadowState>;
