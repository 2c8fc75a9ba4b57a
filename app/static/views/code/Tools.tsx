import { Table } from "../../components/Table.tsx";
import { useAnswer } from "../../store/asking.ts";
import { call } from "../../store/python.ts";
import { t } from "../../strings/code.ts";

/** What a model can be written with, as Python itself lists it. */
export function Tools() {
  const { answer = [], problem } = useAnswer(() => call("code.tools", {}), []);
  const rows = answer.map((tool) => [<code>{tool.call}</code>, tool.meaning]);
  return (
    <>
      <p class="muted">{problem ?? t("toolsLead")}</p>
      <Table class="toolbox" label={t("tools")} head={[t("function"), t("meaning")]} rows={rows} />
    </>
  );
}
