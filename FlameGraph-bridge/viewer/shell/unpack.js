// Undoes the gzip and the base64 in which formats/html/page.cpp keeps a page's data.

/** @param {string} base64 */
export async function unpackedBytes(base64) {
    const text = atob(base64);
    const packed = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) {
        packed[index] = text.charCodeAt(index);
    }
    const unpacked = new Response(packed).body?.pipeThrough(new DecompressionStream('gzip'));
    return new Uint8Array(await new Response(unpacked).arrayBuffer());
}
