/** Apart from the requests, so that a command line can be parsed without loading them. */
import { InputError } from "@mfleet/math";

/** `tokenSetting` is where the user should put a token instead. */
export function parseServerUrl(text: string, tokenSetting = "MFLEET_TOKEN"): URL {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (!url || !["http:", "https:"].includes(url.protocol)) throw new InputError("give a URL such as http://rig1:8080");
  if (url.username || url.password) throw new InputError(`put the token in ${tokenSetting}, not in the URL`);
  return url;
}
