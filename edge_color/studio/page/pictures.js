// Pictures from the server. They are drawn on canvases, so a failed request leaves no broken image.

import { request, trouble } from "./connection.js";

const RETRY_MS = 250;

async function draw(canvas, response) {
  const bitmap = await createImageBitmap(await response.blob());
  Object.assign(canvas, { width: bitmap.width, height: bitmap.height });
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  bitmap.close();
}

export class StillPicture {
  shown;
  #loading = false;

  constructor(canvas, loaded) {
    Object.assign(this, { canvas, loaded });
  }

  // Call it at every render: that is what tries a failed request again.
  async show(path) {
    if (path === this.shown || this.#loading || trouble) return;
    this.#loading = true;
    try {
      await draw(this.canvas, await request(path, { signal: AbortSignal.timeout(20000) }));
      this.shown = path;
    } catch {
      return;
    } finally {
      this.#loading = false;
    }
    this.loaded();
  }
}

// Each frame costs the device an encode, so `feed` gives no name while the canvas is out of sight.
export async function playLive(canvas, feed) {
  let seen = 0;
  async function drawNext() {
    const response = await request(`${feed()}/after/${seen}.jpg`);
    if (response.status !== 204) {
      await draw(canvas, response);
      seen = response.headers.get("Frames");
    }
  }
  function rest() {
    seen = 0;
    return new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  for (;;) await (feed() && !document.hidden && !trouble ? drawNext().catch(rest) : rest());
}
