import { type SchemaType, schema, t } from '@colyseus/schema';

export const Body = schema({ category: t.uint32(), x: t.float64(), y: t.float64(), radius: t.float64() }, 'Body');
export type Body = SchemaType<typeof Body>;

export const MeadowState = schema(
  {
    /** By entity id. With `view`, a client gets only those that were added to its StateView. */
    bodies: t.map(Body).view(),
    /** Each client's own entity id, by session id. */
    avatars: t.map('float64'),
  },
  'MeadowState',
);
export type MeadowState = SchemaType<typeof MeadowState>;
