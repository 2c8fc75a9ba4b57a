import type { ComponentChildren } from "preact";

interface Props {
  label: string;
  head: ComponentChildren[];
  /** Each row's first cell is its heading. */
  rows: ComponentChildren[][];
  /** In place of the usual look, which suits figures. */
  class?: string;
}

/** It scrolls when it is too wide or too long. */
export function Table({ label, head, rows, class: look = "figure-table" }: Props) {
  return (
    <div class={`scroll ${look}`} role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {head.map((heading, column) => (
              <th key={column} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([first, ...cells], row) => (
            <tr key={row}>
              <th scope="row">{first}</th>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
