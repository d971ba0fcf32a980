/** Who a request comes from: the holder of the token, the holder of a key, or a browser that signed in with either. */
import { randomUUID } from "node:crypto";
import { KEY_MARK, type KeyRole } from "@mfleet/protocol";
import type { FastifyRequest } from "fastify";
import { hashOfKey, type KeyRecord, type KeyStore } from "../ledger/stores/key-store.ts";
import { isSameToken } from "./token.ts";

export const SESSION_SECONDS = 30 * 24 * 3600;

export interface Caller {
  readonly role: KeyRole | "operator";
  readonly key?: KeyRecord;
  readonly session?: { readonly id: string; readonly expiresAt: number };
  /** False once its key is revoked, or its session has ended. */
  isValid(): boolean;
}

const OPERATOR: Caller = { role: "operator", isValid: () => true };

/** Browsers share cookies between the ports of a host, so each port's server keeps its own. */
export const cookieName = ({ port }: FastifyRequest): string => `mfleet_session_${port ?? "default"}`;

/** It is signed with the token, so it outlives a restart but not a change of token. */
export const newCookie = ({ key }: Caller): string =>
  [Date.now() + SESSION_SECONDS * 1000, randomUUID(), key?.hash ?? ""].join("_");

export const bearerOf = ({ headers }: FastifyRequest): string | undefined =>
  /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];

export class Callers {
  readonly token: string | undefined;
  readonly keys: KeyStore;

  constructor(token: string | undefined, keys: KeyStore) {
    this.token = token;
    this.keys = keys;
  }

  of(request: FastifyRequest): Caller | undefined {
    const bearer = bearerOf(request);
    if (bearer !== undefined) return this.holding(bearer);
    return this.token === undefined ? OPERATOR : this.withCookie(request);
  }

  /** A key grants no more than its role, even on a server that has no token. */
  holding(secret: string): Caller | undefined {
    if (this.token !== undefined && isSameToken(secret, this.token)) return OPERATOR;
    if (secret.startsWith(KEY_MARK)) return this.#withHash(hashOfKey(secret));
    return this.token === undefined ? OPERATOR : undefined;
  }

  withCookie(request: FastifyRequest): Caller | undefined {
    const cookie = request.unsignCookie(request.cookies[cookieName(request)] ?? "");
    const [expiry, id, hash] = cookie.valid ? cookie.value.split("_") : [];
    const caller = hash ? this.#withHash(hash) : OPERATOR;
    if (!id || !caller) return undefined;
    const expiresAt = Number(expiry);
    const isValid = (): boolean => expiresAt > Date.now() && !this.keys.isSignedOut(id) && caller.isValid();
    return isValid() ? { ...caller, session: { id, expiresAt }, isValid } : undefined;
  }

  /** Why a secret was not taken. */
  faultOf(secret: string): string {
    if (!secret.startsWith(KEY_MARK)) return "the token is wrong";
    return this.keys.withHash(hashOfKey(secret)) ? "the key has been revoked" : "this coordinator has no such key";
  }

  #withHash(hash: string): Caller | undefined {
    const key = this.keys.withHash(hash);
    return key?.revokedAt === null ? { role: key.role, key, isValid: () => !this.keys.isRevoked(key.id) } : undefined;
  }
}
