// Access to the inputs and outputs of the run. A later run may have replaced any of them, so a file is used only if its
// SHA-256 digest equals the recorded one. Its URL is never given to an image element, which would display any content.

const CAN_FETCH_FILES = location.protocol !== "file:"; // Browsers let a local page read only files that the user picks.

/** @type {Map<number, File[]>} The files in the directories that the user picked, by their size in bytes. */
const pickedFiles = new Map();

/**
 * Make files available to `loadVerifiedFile`.
 * @param {FileList} files
 */
function addPickedFiles(files) {
  for (const file of files) {
    if (!pickedFiles.has(file.size)) pickedFiles.set(file.size, []);
    pickedFiles.get(file.size).push(file);
  }
}

/**
 * Read a URL, bypassing the cache. The browser checks the digest, also where `crypto.subtle` is unavailable.
 * @param {string} url
 * @param {string} [integrity] The expected digest.
 * @returns {Promise<?Blob>} Null if the content is unavailable or has another digest.
 */
async function fetchBlob(url, integrity) {
  try {
    const response = await fetch(url, { integrity, cache: "no-store" });
    return response.ok ? await response.blob() : null;
  } catch {
    return null;
  }
}

/**
 * Return the content that the run read or wrote for an image, from the server or from a picked directory.
 * @param {ReportImage} image Its `file` is not null.
 * @returns {Promise<?Blob>} Null if no readable file has that content.
 */
async function loadVerifiedFile(image) {
  const { url, integrity } = image.file;
  const servedFile = CAN_FETCH_FILES && url ? await fetchBlob(url, integrity) : null;
  if (servedFile) return servedFile;
  for (const file of pickedFiles.get(image.bytes) ?? []) {
    const objectUrl = URL.createObjectURL(file);
    const blob = await fetchBlob(objectUrl, integrity);
    URL.revokeObjectURL(objectUrl);
    if (blob) return blob;
  }
  return null;
}
