import { useEffect, useState } from "preact/hooks";
import { SelectField } from "../../components/Field.tsx";
import { Form } from "../../components/Form.tsx";
import { Notice } from "../../components/Notice.tsx";
import { secret } from "../../store/access.ts";
import type { Invitation } from "../../store/api.generated.ts";
import { attempt, report } from "../../store/notices.ts";
import { t } from "../../strings/teach.ts";
import { Projected } from "./Projected.tsx";
import type { Room } from "./register.ts";
import { closeJoining, invite, knowsCode } from "./teacher.ts";

const bare = (address: string) => address.replace(/\/?(#.*)?$/, "");

export function Invite({ group, refresh }: Room) {
  const [invitation, setInvitation] = useState<Invitation>();
  const [which, setWhich] = useState("0");
  // Asking without the code would replace it, and it may be on another screen. Asking when closed would reopen.
  const showable = group.joining && knowsCode(group.id);
  useEffect(() => void (showable && report(() => invite(group.id).then(setInvitation))), [showable]);
  if (!showable) {
    const open = () => invite(group.id).then(setInvitation).then(refresh);
    return (
      <section class="card empty">
        <h2>{t(group.joining && !invitation ? "codeElsewhere" : "closed")}</h2>
        <p>{t("closedHint")}</p>
        <Form action={t("openJoining")} onSubmit={open} />
      </section>
    );
  }
  if (!invitation) return null;
  const { code, links, reachable } = invitation;
  const link = links[Number(which)] ?? links[0];
  const options = links.map(({ address }, n) => ({ value: String(n), label: bare(address) }));
  const tools = (
    <>
      <strong role="status">{t("joined", { count: group.pupils })}</strong>
      <a href={`#class?join=${code}`} target="_blank" rel="noopener">
        {t("tryIt")}
      </a>
      <button onClick={() => attempt(() => closeJoining(group.id).then(refresh))}>{t("closeJoining")}</button>
    </>
  );
  return (
    <>
      {!reachable && <Notice kind="warning" text={t("unreachable")} />}
      <Projected tools={tools}>
        <section class="card board invitation">
          <img src={link.qr} alt={t("qr")} />
          <dl>
            <dt>{t("goTo")}</dt>
            {/* A server that asks for no login opens on Train at its bare address. */}
            <dd data-testid="address">{bare(link.address) + (secret.value ? "" : "/#class")}</dd>
            <dt>{t("typeCode")}</dt>
            <dd class="join-code" data-testid="join-code">
              {code}
            </dd>
          </dl>
        </section>
      </Projected>
      {links.length > 1 && (
        <SelectField label={t("address")} hint={t("addressHint")} value={which} options={options} onChange={setWhich} />
      )}
    </>
  );
}
