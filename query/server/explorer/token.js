import { part } from "./dom.js";

const key = `cairn token ${location.pathname}`;

/** @type {Promise<void> | undefined} */
let asking;

export const token = () => sessionStorage.getItem(key);

/** Asks for the token once, however many requests were refused. */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    const dialog = part("login", HTMLDialogElement);
    const input = part("token", HTMLInputElement);
    part("login-hint", HTMLElement).textContent = token()
      ? "That token was refused. Try again."
      : "It is the one that the server was started with. This tab keeps it until it is closed.";
    dialog.onclose = () => {
      if (input.validity.valid) sessionStorage.setItem(key, input.value.trim());
      input.value = "";
      asking = undefined;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}
