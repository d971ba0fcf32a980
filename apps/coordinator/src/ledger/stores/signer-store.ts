/** The version, user and computer that a result line names. Thousands of lines share each, so a record holds only its id. */
import type { Reporter } from "@mfleet/gimps";
import type { Sql } from "../storage/sql.ts";

export class SignerStore {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  idOf({ version, user = "", computer = "" }: Reporter): number {
    const signer = [version, user, computer];
    return (
      this.#sql.number("SELECT id FROM signers WHERE version = ? AND user = ? AND computer = ?", ...signer) ||
      this.#sql.insert("INSERT INTO signers (version, user, computer) VALUES (?, ?, ?)", ...signer)
    );
  }

  /** For one reading of many lines. */
  reader(): (id: number) => Reporter {
    const read = new Map<number, Reporter>();
    return (id) => {
      const signer = read.get(id) ?? this.#sql.first("SELECT version, user, computer FROM signers WHERE id = ?", id);
      if (!signer) throw this.#sql.markDamaged("a row of signers is lost");
      read.set(id, signer);
      return signer;
    };
  }
}
