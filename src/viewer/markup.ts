// The page is the same for every world. Its scripts, in page/, fetch the data and set it as text.

export const HTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>hinterland</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="style.css">
<script type="module" src="main.js"></script>
<aside>
  <header>
    <div><h1 id="title">hinterland</h1><p id="summary" class="quiet"></p></div>
    <input id="find" type="search" placeholder="Find an id or a key" aria-label="Find an entity" autocomplete="off">
  </header>
  <form id="layers" autocomplete="off">
    <label hidden>Space <select id="space"></select></label>
    <label hidden>Observer <select id="observer"></select></label>
    <p id="sight" class="quiet"></p>
    <h2>Tables</h2>
    <div id="tables"></div>
    <h2>Show</h2>
    <label><input type="checkbox" id="cells"> Cells</label>
    <label><input type="checkbox" id="clusters"> Cluster boxes</label>
    <label><input type="checkbox" id="live"> Changes as they happen</label>
    <label><input type="checkbox" id="y-down"> y pointing down</label>
  </form>
  <div id="results">
    <section>
      <h2>Query</h2>
      <input id="corners" placeholder="minX, minY, maxX, maxY" aria-label="The query's corners" autocomplete="off">
      <dl id="probe"></dl>
      <p id="probe-note" class="quiet"></p>
    </section>
    <section>
      <h2>Entity</h2>
      <label hidden><span id="match-count"></span><select id="matches"></select></label>
      <dl id="entity"></dl>
      <p id="entity-note" class="quiet"></p>
    </section>
  </div>
</aside>
<main>
  <canvas id="map" tabindex="0" aria-label="Map. Arrow keys pan, plus and minus zoom, and Escape clears."></canvas>
  <nav>
    <button id="show-layers" aria-pressed="false">Layers</button>
    <button id="zoom-in" aria-label="Zoom in">+</button>
    <button id="zoom-out" aria-label="Zoom out">−</button>
    <button id="fit">Fit</button>
    <button id="draw-box" aria-pressed="false">Query a box</button>
  </nav>
  <p id="error" role="alert" hidden></p>
  <footer><span id="status"></span><span id="pointer"></span><span id="age"></span></footer>
</main>
</html>
`;

export const STYLE = `
:root { color-scheme: dark; font: 14px/1.5 system-ui, sans-serif; color: #dde3ec; background: #0d1117; }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0; height: 100dvh; display: grid; grid-template: minmax(0, 1fr) / 280px minmax(0, 1fr); }
aside { display: flex; flex-direction: column; border-right: 1px solid #2a3341; }
header, #layers, #results { padding: 10px 16px; background: #161c25; }
header { display: grid; gap: 6px; }
#layers { flex: 1 1 0; min-height: 15%; padding-top: 0; overflow-y: auto; }
#results { display: grid; gap: 10px 16px; overflow-y: auto; border-top: 1px solid #2a3341; }
h1 { margin: 0; font-size: 18px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
header div, section { min-width: 0; }
h2 { margin: 10px 0 4px; font-size: 11px; letter-spacing: 0.08em; text-transform: uppercase; color: #94a1b5; }
section h2 { margin-top: 0; }
p, dl, dd { margin: 0; overflow-wrap: anywhere; }
label, #tables div { display: flex; gap: 6px; align-items: center; }
label { cursor: pointer; }
label:has(select) { margin-bottom: 4px; white-space: nowrap; }
#tables label { flex: 1; overflow-wrap: anywhere; }
#tables span { white-space: nowrap; }
#tables button { padding: 0 4px; font-size: 11px; color: #94a1b5; }
dl { display: grid; grid-template-columns: fit-content(60%) 1fr; gap: 0 14px; }
dt, .quiet { color: #94a1b5; }
dd { text-align: right; white-space: pre-wrap; }
#probe dt:nth-of-type(1) { color: #ffe14d; }
#probe dt:nth-of-type(2) { color: #ff6b6b; }
#probe dt:nth-of-type(3) { color: #ffffff; }
main { position: relative; }
canvas { display: block; width: 100%; height: 100%; cursor: crosshair; touch-action: none; outline: none; }
nav { position: absolute; top: 12px; right: 12px; display: flex; gap: 6px; }
button, select, #find, #corners { font: inherit; color: inherit; background: #1f2733; }
button, select, #find, #corners { border: 1px solid #3a4557; border-radius: 5px; }
select, #find, #corners { width: 100%; min-width: 0; padding: 2px 6px; }
#corners { font-size: 12px; }
button { min-width: 32px; padding: 4px 10px; cursor: pointer; }
button[aria-pressed='true'] { color: #0d1117; background: #ffe14d; }
#show-layers { display: none; }
#error { position: absolute; inset: 54px 12px auto; padding: 6px 12px; pointer-events: none; }
#error { color: #ffd7d7; background: #5a1d1df0; border-radius: 5px; }
footer { position: absolute; inset: auto 0 0; display: flex; flex-wrap: wrap; gap: 0 18px; padding: 4px 12px; }
footer { font-variant-numeric: tabular-nums; background: #0d1117d9; pointer-events: none; }
#status { margin-right: auto; }

@media (max-width: 640px) {
  body { font-size: 13px; line-height: 1.35; grid-template: auto minmax(0, 1fr) 36% / minmax(0, 1fr); }
  aside { display: contents; }
  header, #results { grid-template-columns: 1fr 1fr; }
  header { align-items: center; }
  main, #layers { grid-area: 2 / 1; }
  #layers { display: none; z-index: 1; width: 280px; margin-top: 54px; padding-top: 6px; }
  body:has(#show-layers[aria-pressed='true']) #layers, #show-layers { display: block; }
  #pointer { display: none; }
}
`;
