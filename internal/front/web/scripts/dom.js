// Helpers that the other parts use.

const html = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// on handles an event for every element that matches selector, now or later.
function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

function announce(text) {
  document.getElementById("announcer").textContent = text;
}
