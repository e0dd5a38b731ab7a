import { Paperclip, Plus } from 'lucide-react';
import { useRef, useState } from 'react';
import { AttachmentDeleteDocument, CardDocument, type CardDetailFragment } from '../api/generated';
import { refresh, write } from '../api/queries';
import { attach, download } from '../api/files';
import { fileSize } from '../text/format';
import { Confirm } from '../ui/Confirm';
import { Pictures } from '../ui/Picture';
import { attempt, toastError } from '../ui/toast';

export function Attachments({ card: { id, attachments } }: { card: CardDetailFragment }) {
  const picker = useRef<HTMLInputElement>(null);
  const [sending, setSending] = useState<string | null>(null);
  const attachAll = async (files: File[]) => {
    for (const file of files) {
      setSending(file.name);
      await attach(id, file).then(() => refresh(CardDocument), toastError);
    }
    setSending(null);
  };
  return (
    <section
      aria-label="Attachments"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        void attachAll([...event.dataTransfer.files]);
      }}
    >
      <div className="section-head">
        <h3>Attachments</h3>
        <button className="icon-button" aria-label="Attach files" onClick={() => picker.current?.click()}>
          <Plus />
        </button>
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target }) => {
            void attachAll([...(target.files ?? [])]);
            target.value = '';
          }}
        />
      </div>
      <Pictures files={attachments} />
      {attachments.length > 0 && (
        <ul>
          {attachments.map((file) => (
            <li key={file.id} className="row">
              <a
                className="card-line"
                href={file.path}
                download={file.name}
                onClick={(event) => {
                  event.preventDefault();
                  attempt(download(file));
                }}
              >
                <Paperclip className="muted" />
                <span className="clip">{file.name}</span>
                <small className="nowrap">
                  {fileSize(file.size)}
                  <span className="wide-only"> · {file.uploadedBy.name}</span>
                </small>
              </a>
              <Confirm
                icon
                action="Delete"
                question={`Delete ${file.name}?`}
                onConfirm={() => write(AttachmentDeleteDocument, { input: { id: file.id } })}
              >
                The file cannot be brought back.
              </Confirm>
            </li>
          ))}
        </ul>
      )}
      {sending !== null && <small role="status">Sending {sending}…</small>}
    </section>
  );
}
