import type { ApiError } from "../client.ts";
import { sentence } from "../format.ts";
import { endsOf, type FormKind, listFieldOf, rangesOf, takesNumberForm, type Values } from "./kinds.ts";

/** The field on show that an issue at a path of the request is about, or else the empty name. */
function fieldOf(path: string, kind: FormKind, values: Values): string {
  if (["name", "toBits", "form", "power", "b1", "b2"].includes(path)) return path;
  const [key, end] = path.split(".");
  const range = rangesOf(kind, values).find((shown) => shown.key === key);
  if (!range) return (key === "exponents" && listFieldOf(kind, values)) || "";
  const [from, to] = endsOf(range);
  // An end that was left empty is a copy of the first. A fault of the whole range is mended at its end.
  return end === "from" || !values[to]?.trim() ? from : to;
}

/** Only a file, a list and the letters of exponents, are refused with no path. */
function fieldOfRefusal({ status }: ApiError, kind: FormKind, values: Values): string {
  if (status !== 400 && status !== 413) return "";
  if (kind === "worktodo" || kind === "verify") return "file";
  return listFieldOf(kind, values) ?? (takesNumberForm(kind) ? "form" : "");
}

/** A refusal's messages by field. What belongs to none is under the empty name. */
export function placeErrors(error: ApiError | undefined, kind: FormKind, values: Values): Record<string, string> {
  if (!error) return {};
  if (error.issues.length === 0) {
    const field = fieldOfRefusal(error, kind, values);
    // A typed list has lines only as it is sent.
    return { [field]: sentence(field === "list" ? error.message.replace(/^line \d+: /, "") : error.message) };
  }
  // A field shows the first of its issues, from which the others often follow.
  const issues = error.issues.toReversed();
  return Object.fromEntries(issues.map(({ path, message }) => [fieldOf(path, kind, values), sentence(message)]));
}
