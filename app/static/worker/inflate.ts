/** A worker that downloads one gzipped file and unpacks it, which would otherwise hold the page up as it opens. */
onmessage = async ({ data: url }: MessageEvent<string>) => {
  try {
    const response = await fetch(url);
    const content = await new Response(response.body!.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
    postMessage(content, { transfer: [content] });
  } catch {
    postMessage(null);
  }
};
