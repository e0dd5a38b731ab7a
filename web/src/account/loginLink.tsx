import './account.css';
import { LoginLinkCreateDocument } from '../api/generated';
import { request } from '../api/request';
import { InfoDialog, openDialog } from '../ui/Dialog';
import { CopyBox } from '../ui/notices';
import { QrCode } from '../ui/QrCode';
import { When } from '../ui/time';

const onLoopback = /^(localhost|127\.|\[::1\])/.test(location.hostname);

/** Makes a one-use sign-in link for a person, and shows it with its QR code. */
export async function showLoginLink(member: string): Promise<void> {
  const { path, expiresAt } = (await request(LoginLinkCreateDocument, { member })).loginLinkCreate;
  const url = location.origin + path;
  openDialog(
    <InfoDialog title={`Sign-in link for ${member}`}>
      <p>
        Scan it or send it. It works once, and expires <When time={expiresAt} />.
      </p>
      <QrCode text={url} name="QR code of the link" />
      <CopyBox text={url} name="the link" />
      {onLoopback && (
        <p className="notice">
          This address reaches only this computer. For a phone, open Board at an address that the phone can reach, and
          make the link there.
        </p>
      )}
    </InfoDialog>,
  );
}
