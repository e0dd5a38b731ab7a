import type { StoredFile } from '../api/files';
import { Picture } from '../ui/Picture';

export interface Images {
  before?: StoredFile;
  after?: StoredFile;
}

/** A changed image, as the base has it and as the change does. */
export function ImageDiff({ before, after }: Images) {
  return (
    <div className="before-after">
      <Side caption="Before" file={before} />
      <Side caption="After" file={after} />
    </div>
  );
}

function Side({ caption, file }: { caption: string; file?: StoredFile }) {
  return (
    <figure>
      <figcaption className="muted">{caption}</figcaption>
      {file ? <Picture file={file} /> : <small>None, or too large to show.</small>}
    </figure>
  );
}
