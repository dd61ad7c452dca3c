import http from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream';
import pTimeout from 'p-timeout';

export interface HttpRequest {
  method: string;
  /** The path with its query, already encoded. */
  path: string;
  headers?: Record<string, string>;
  body?: string | AsyncIterable<Uint8Array>;
  /** Aborting rejects the call, or ends the reply's body with an error. */
  signal: AbortSignal;
}

export interface HttpResponse {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: AsyncIterable<string>;
}

/** One HTTP server. Everything the operator says goes through one of these, so a simulation can stand in. */
export interface Transport {
  send(request: HttpRequest): Promise<HttpResponse>;
  /** Set where credentials may need a person, who must not be held to the deadline of a request. */
  signIn?(): Promise<unknown>;
  /** Closes the connections that are kept for reuse. */
  close(): void;
}

/** For work that others may share, or that takes no notice of the signal. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return pTimeout(work, { milliseconds: Infinity, signal });
}

export function sendHttp(
  server: URL,
  options: https.RequestOptions,
  { method, path, headers, body, signal }: HttpRequest,
): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    const request = (server.protocol === 'https:' ? https : http).request(
      // Not the URL itself: libraries that wrap `http.request`, such as nock, write the path into it.
      server.href,
      {
        ...options,
        method,
        signal,
        path: server.pathname.replace(/\/$/, '') + path,
        headers: {
          ...(options.headers as http.OutgoingHttpHeaders | undefined),
          // Node sends the body of a DELETE with no framing unless it is told the length.
          ...(typeof body === 'string' && { 'content-length': Buffer.byteLength(body) }),
          ...headers,
        },
      },
      (reply) => resolve({ status: reply.statusCode ?? 0, headers: reply.headers, body: reply.setEncoding('utf8') }),
    );
    request.on('error', reject);
    if (typeof body === 'object') pipeline(body, request, (error) => error && reject(error));
    // Given text, Node would write the headers in its encoding too.
    else request.end(body && Buffer.from(body));
  });
}

export async function readBody({ body }: HttpResponse, maxLength = Infinity): Promise<string> {
  let text = '';
  for await (const chunk of body) {
    text += chunk;
    if (text.length > maxLength) throw new Error(`the reply is longer than ${maxLength} characters`);
  }
  return text;
}
