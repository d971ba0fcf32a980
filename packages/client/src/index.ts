export { remoteService } from "./remote-service.ts";
export { Requester } from "./requester.ts";
export * from "./service.ts";
