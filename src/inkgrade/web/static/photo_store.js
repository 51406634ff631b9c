// Photos in IndexedDB, so that they outlive the tab: a phone may unload it while the camera is open.
const STORE_NAME = "photos";

function awaitRequest(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Storage may be full or disabled. A failure is not fatal, because the page also holds each photo in memory. */
export function openPhotoStore(examId) {
  const database = (async () => {
    const request = indexedDB.open(`inkgrade-${examId}`);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE_NAME, { keyPath: "number" });
    return awaitRequest(request);
  })();
  const runRequest = (createRequest) =>
    database
      .then((connection) => awaitRequest(createRequest(connection.transaction(STORE_NAME, "readwrite").objectStore(STORE_NAME))))
      .catch(() => null);
  return {
    listPhotos: async () => (await runRequest((store) => store.getAll())) ?? [],
    savePhoto: (photo) => runRequest((store) => store.put(photo)),
    deletePhoto: (photo) => runRequest((store) => store.delete(photo.number)),
  };
}
