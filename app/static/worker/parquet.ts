/** Parquet for Python, which has no reader for it in the browser. A bundle of its own, fetched on first use. */
import { parquetMetadata, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";

const plain = (_: string, value: unknown) =>
  typeof value === "bigint" ? String(value) : value instanceof Uint8Array ? null : value;

/** A line of JSON for each row, or undefined if the file unpacks past either limit. */
export async function toJsonLines(content: Uint8Array<ArrayBuffer>, mostBytes: number, mostRows: number) {
  const file = content.slice().buffer;
  const metadata = parquetMetadata(file);
  const declared = metadata.row_groups.reduce((sum, group) => sum + Number(group.total_byte_size), 0);
  if (declared > mostBytes || metadata.num_rows > mostRows) return undefined;
  let text = "";
  let rowEnd = 0;
  for (const group of metadata.row_groups) {
    const rowStart = rowEnd;
    rowEnd += Number(group.num_rows);
    for (const row of await parquetReadObjects({ file, metadata, compressors, rowStart, rowEnd, utf8: false })) {
      text += JSON.stringify(row, plain) + "\n";
      if (text.length > mostBytes) return undefined;
    }
  }
  return text;
}
