// Shows the precomputed frame that belongs to the sliders' positions.
async function explore(id, { item, values, controls, layers, readout }) {
  const box = document.getElementById(id);
  box.children[0].replaceChildren();
  box.children[1].innerHTML = controls;
  const slider = (name) => box.querySelector(`input[name="${name}"]`);
  const current = ({ follows, frames }) =>
    frames[follows.reduce((at, name) => at * values[name].length + slider(name).valueAsNumber, 0)];
  const [view] = await Bokeh.embed.embed_item(item);

  function update() {
    for (const name in values) {
      const text = values[name][slider(name).valueAsNumber];
      slider(name).parentElement.querySelector(".value").textContent = text;
      slider(name).setAttribute("aria-valuetext", text);
    }
    for (const name in layers) {
      view.model.document.get_model_by_name(name).data = current(layers[name]);
    }
    box.querySelector(".readout").textContent = current(readout);
  }
  box.addEventListener("input", update);
  // Going back to a page restores its sliders, and fires no input event.
  window.addEventListener("pageshow", () => setTimeout(update));
  update();
}
