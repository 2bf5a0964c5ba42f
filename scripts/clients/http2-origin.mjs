// An HTTP/2 origin that turns streams away. It prints its port, and ends with its input.
// Arguments: the certificate and its key.
import { readFileSync } from "node:fs";
import { constants, createSecureServer } from "node:http2";

const [cert, key] = process.argv.slice(2).map((path) => readFileSync(path));
let hasRefused = false;

const server = createSecureServer({ cert, key, allowHTTP1: true }, (request, response) => {
  const reset = (reason) => request.stream.on("error", () => {}).close(reason);
  if (request.url === "/refused-once" && !hasRefused) {
    hasRefused = true;
    reset(constants.NGHTTP2_REFUSED_STREAM);
  } else if (request.url === "/old" && request.httpVersion === "2.0") {
    reset(constants.NGHTTP2_HTTP_1_1_REQUIRED);
  } else if (request.url === "/broken") {
    reset(constants.NGHTTP2_INTERNAL_ERROR);
  } else {
    response.end(`${request.method} ${request.httpVersion}`);
  }
}).listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.on("end", () => process.exit()).resume();
