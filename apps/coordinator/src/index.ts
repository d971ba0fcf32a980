export { type Coordinator, type CoordinatorOptions, openCoordinator } from "./coordinator.ts";
export {
  ConflictError,
  DamageError,
  InUseError,
  LimitError,
  NotFoundError,
  QuarantineError,
  StorageError,
} from "./errors.ts";
export { perfectDecimal } from "./hunt/decimal.ts";
export { backupLedger, checkLedger, ledgerIn, restoreLedger } from "./ledger/storage/data-folder.ts";
export { type LocalOptions, type LocalService, withLocalService } from "./local-service.ts";
export { checkResidues } from "./residues/check-residues.ts";
export { hasResidues, residuesIn } from "./residues/residue-files.ts";
export { Settings } from "./settings.ts";
