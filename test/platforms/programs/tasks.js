export default (world) => ({ near: (radius) => world.query().circle(0, 0, radius).toArray() });
