import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";

/** Whether this browser signed in with a viewer's key. It is then shown no control that would be refused. */
export const ViewerContext = createContext(false);

/** For a control, or an invitation to use one. A viewer sees `otherwise` in its place. */
export function OperatorOnly({
  children,
  otherwise,
}: {
  children: ComponentChildren;
  otherwise?: ComponentChildren;
}): VNode {
  return <>{useContext(ViewerContext) ? otherwise : children}</>;
}

/** The headings of a table whose last cell in each row is for the operator only. */
export const useActionColumn = (columns: string[]): string[] =>
  useContext(ViewerContext) ? columns : [...columns, "Action"];
