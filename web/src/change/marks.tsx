import { InboxResolveDocument, type HasChangeFragment } from '../api/generated';
import { write } from '../api/queries';
import { attempt } from '../ui/toast';

/** On the tile of a card that was finished with no file changed. */
export function ChangedNothingTag({ card }: { card: { changedNothing: boolean } }) {
  return card.changedNothing && <span className="tag">Changed nothing</span>;
}

/** Why a card's lane will not take its work, until a person allows it. */
export function Objection({ card: { objection }, mayAllow }: { card: HasChangeFragment; mayAllow: boolean }) {
  if (!objection || objection.allowed) return null;
  const allow = () => attempt(write(InboxResolveDocument, { input: { item: objection.item, action: 'APPROVE' } }));
  return (
    <div className="notice failed" role="group" aria-label="Objection" data-steady={objection.item}>
      <h3>Its lane will not take this work</h3>
      <p className="plain">{objection.text}</p>
      {mayAllow && (
        <button className="button" onClick={allow}>
          Allow it as it is
        </button>
      )}
    </div>
  );
}
