import { ReceiversDocument } from '../api/generated';
import { useApi } from '../api/queries';
import { CopyBox, Problem } from '../ui/notices';
import { When } from '../ui/time';

const silentAfter = 10 * 60_000;

export function Receivers() {
  const { data, dataUpdatedAt, error } = useApi(ReceiversDocument, {});
  if (!data) return <Problem error={error} />;
  return (
    <section className="receivers">
      <h2>Notifications</h2>
      <ul className="rows orders" aria-label="Receivers">
        {data.receivers.map(({ name, problem, failingSince, seenAt }) => (
          <li key={name}>
            <div className="grow">
              <b>{name}</b>
              {dataUpdatedAt - Date.parse(seenAt) > silentAfter ? (
                <small>
                  Nothing is sending to it. Its notifier last ran <When time={seenAt} />.
                </small>
              ) : failingSince ? (
                <p className="notice failed">
                  It began to fail <When time={failingSince} />: {problem}
                </p>
              ) : (
                <small>It gets what needs you.</small>
              )}
            </div>
          </li>
        ))}
      </ul>
      <p>
        To have your inbox reach a phone, a chat or mail, add its address to board.yaml, and start <code>board up</code>{' '}
        again. The address stays on that machine.
      </p>
      <CopyBox
        name="the lines"
        text={'notify:\n  - url: ntfy://ntfy.sh/A-TOPIC-NOBODY-CAN-GUESS\n    digest: "07:30"'}
      />
    </section>
  );
}
