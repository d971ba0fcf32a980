/**
 * Lets its user's other commands reach a coordinator by its data folder: the HTTP API on a loopback port, behind a
 * token that only that user can read. Fastify is loaded at the first request, so a command that has none pays nothing.
 */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type HolderNote, noteFileOf } from "@mfleet/client/holder-note";
import { makeFolder } from "@mfleet/runtime/folder";
import type { FastifyInstance } from "fastify";
import type { Logger } from "pino";
import type { Coordinator } from "./coordinator.ts";
import { ConflictError, messageOf } from "./errors.ts";
import { isSameToken } from "./http/token.ts";

/** A command that ends sooner opens no port. Whoever wants its folder waits for that. */
const OPEN_AFTER_MS = 500;
/** At its end it lets another command finish: until there has been no request for this long, within a limit. */
const QUIET_MS = 300;
const LONGEST_FAREWELL_MS = 10_000;

const newSecret = (): string => randomBytes(32).toString("hex");

interface PortOptions {
  readonly log?: Logger;
  readonly takesSearches?: boolean;
}

export class PrivatePort {
  readonly #coordinator: Coordinator;
  readonly #log?: Logger;
  readonly #secrets = { token: newSecret(), proof: newSecret() };
  readonly #timer: NodeJS.Timeout;
  #opening?: Promise<void>;
  #server?: Server;
  #noteFile?: string;
  #app?: Promise<FastifyInstance>;
  #openRequests = 0;
  #answeredAtMs = Number.NEGATIVE_INFINITY;

  constructor(coordinator: Coordinator, dataDir: string, { log, takesSearches = false }: PortOptions) {
    this.#coordinator = coordinator;
    this.#log = log;
    this.#timer = setTimeout(() => {
      // A home folder that cannot be written must not stop the work.
      this.#opening = this.#open(dataDir, takesSearches).catch((error) =>
        log?.warn(`Other commands cannot reach this one by --data: ${messageOf(error)}`),
      );
    }, OPEN_AFTER_MS);
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    await this.#opening;
    if (this.#noteFile) rmSync(this.#noteFile, { force: true });
    const endsAtMs = performance.now() + LONGEST_FAREWELL_MS;
    const isBusy = (): boolean => this.#openRequests > 0 || performance.now() - this.#answeredAtMs < QUIET_MS;
    while (isBusy() && performance.now() < endsAtMs) await sleep(QUIET_MS / 6);
    this.#server?.close().closeAllConnections();
    await (await this.#app?.catch(() => undefined))?.close();
  }

  async #open(dataDir: string, takesSearches: boolean): Promise<void> {
    const file = noteFileOf(dataDir);
    makeFolder(dirname(file), 0o700);
    this.#server = createServer((request, response) => this.#answer(request, response)).listen(0, "127.0.0.1");
    // A command takes a closed connection to mean that this process has ended.
    this.#server.keepAliveTimeout = 0;
    await once(this.#server, "listening");
    const note: HolderNote = { port: (this.#server.address() as AddressInfo).port, ...this.#secrets, takesSearches };
    writeFileSync(file, JSON.stringify(note), { mode: 0o600 });
    this.#noteFile = file;
  }

  #answer(request: IncomingMessage, response: ServerResponse): void {
    const { token, proof } = this.#secrets;
    if (!isSameToken(request.headers.authorization ?? "", `Bearer ${token}`)) {
      response.writeHead(401, { connection: "close" }).end();
      return;
    }
    this.#openRequests++;
    response.once("close", () => {
      this.#openRequests--;
      this.#answeredAtMs = performance.now();
    });
    if (request.url === "/") {
      response.end(proof);
      return;
    }
    this.#app ??= this.#buildApp();
    this.#app.then(
      (app) => app.routing(request, response),
      (error) => response.writeHead(500).end(JSON.stringify({ error: messageOf(error) })),
    );
  }

  async #buildApp(): Promise<FastifyInstance> {
    const [{ buildApp }, { default: pino }] = await Promise.all([import("./http/app.ts"), import("pino")]);
    const app = await buildApp({
      coordinator: this.#coordinator,
      engine: () => Promise.reject(new ConflictError("this port is for commands, which compute for themselves")),
      log: this.#log ?? pino({ level: "silent" }),
      requestsPerMinute: 0,
    });
    await app.ready();
    return app;
  }
}
