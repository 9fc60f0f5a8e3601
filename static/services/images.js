// The one decoder of image files, for the page and the command line alike.
(function () {
  "use strict";
  const { services } = self.Playground;

  // Rows are read a band at a time, since phones allow no canvas as large as their own photos.
  const BAND_PIXELS = 2 ** 22;

  /** As fromPixels does it: drawn on a 2D canvas, and read back. @param {ImageBitmap} image */
  function rgbOf(image) {
    const { width, height } = image;
    const rows = Math.min(height, Math.ceil(BAND_PIXELS / width));
    const canvas = Object.assign(document.createElement("canvas"), { width, height: rows });
    const pen = /** @type {CanvasRenderingContext2D} */ (
      canvas.getContext("2d", { willReadFrequently: true })
    );
    const rgb = new Uint8Array(width * height * 3);
    for (let top = 0, to = 0; top < height; top += rows) {
      pen.clearRect(0, 0, width, rows);
      pen.drawImage(image, 0, -top);
      const { data } = pen.getImageData(0, 0, width, Math.min(rows, height - top));
      for (let from = 0; from < data.length; from += 4) {
        rgb[to++] = data[from];
        rgb[to++] = data[from + 1];
        rgb[to++] = data[from + 2];
      }
    }
    return rgb;
  }

  /**
   * The height and width, or null for what is no image; and the RGB bytes, unless it is too large.
   * @param {{max_pixels: number}} request @param {ArrayBuffer[]} buffers
   */
  services["images.decode"] = async (request, buffers) => {
    const image = await createImageBitmap(new Blob(buffers)).catch(() => null);
    if (!image) return { payload: null, buffers: [] };
    try {
      const fits = image.width * image.height <= request.max_pixels;
      return { payload: [image.height, image.width], buffers: fits ? [rgbOf(image).buffer] : [] };
    } finally {
      image.close();
    }
  };
})();
