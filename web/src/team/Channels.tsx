import { Pencil, Plus } from 'lucide-react';
import { isNotHeartbeat, useRefreshOn } from '../api/feed';
import {
  ChannelDocument,
  MessagePostDocument,
  TeamCreateDocument,
  TeamDeleteDocument,
  TeamUpdateDocument,
  type WorkspaceQuery,
} from '../api/generated';
import { refresh, usePages, write } from '../api/queries';
import { request } from '../api/request';
import { CardLine } from '../card/CardLink';
import { readWorkspace, useWorkspace } from '../shell/workspace';
import { Composer } from '../ui/Composer';
import { Confirm } from '../ui/Confirm';
import { openDialog } from '../ui/Dialog';
import { editOf } from '../ui/editOf';
import { NameFields, SlugOptions } from '../ui/fields';
import { FormDialog } from '../ui/Form';
import { Empty, Problem, ShowMore } from '../ui/notices';
import { Post } from '../ui/Post';
import { useParam } from '../ui/useParam';
import type { Values } from '../ui/values';

export function Channels() {
  const { me, teams } = useWorkspace();
  const isOwner = me.role === 'OWNER';
  const [channel, setChannel] = useParam('channel');
  const readable = teams.filter(({ slug }) => isOwner || slug === me.team?.slug);
  const team = readable.find(({ slug }) => slug === channel) ?? readable[0];
  const add = isOwner && (
    <button className="button" onClick={() => openDialog(<TeamDialog />)}>
      <Plus />
      New team
    </button>
  );
  if (!team) {
    return (
      <Empty title={isOwner ? 'No teams yet' : 'You are in no team'}>
        <p>A team has a channel, and boards that only it and the owner see.</p>
        {add}
      </Empty>
    );
  }
  return (
    <>
      <div className="row">
        <select aria-label="Channel" value={team.slug} onChange={(event) => setChannel(event.target.value)}>
          <SlugOptions items={readable} />
        </select>
        {isOwner && (
          <button
            className="icon-button"
            aria-label={`Edit ${team.name}`}
            onClick={() => openDialog(<TeamDialog team={team} />)}
          >
            <Pencil />
          </button>
        )}
        <span className="grow" />
        {add}
      </div>
      <Channel key={team.slug} team={team.slug} />
    </>
  );
}

function Channel({ team }: { team: string }) {
  const { nodes, more, error } = usePages(ChannelDocument, { team }, (data) => data.team?.messages);
  useRefreshOn(ChannelDocument, isNotHeartbeat, 1000);
  const send = async (body: string) => {
    await request(MessagePostDocument, { input: { team, body } });
    void refresh(ChannelDocument);
  };
  return (
    <>
      <Composer kind="message" subject={team} label="Write to the team" action="Post" onSend={send} />
      {!nodes && <Problem error={error} />}
      <ul className="posts" aria-label="Messages">
        {nodes?.map(({ id, author, createdAt, body, card }) => (
          <Post key={id} author={author?.name ?? 'The board'} time={createdAt} body={body}>
            {card && <CardLine card={card} />}
          </Post>
        ))}
      </ul>
      <ShowMore onClick={more}>Show earlier messages</ShowMore>
    </>
  );
}

function TeamDialog({ team }: { team?: WorkspaceQuery['teams'][number] }) {
  const form = team
    ? editOf({
        shown: team,
        fields: ({ name, slug }) => ({ name, slug }),
        read: async () => (await readWorkspace()).teams.find(({ id }) => id === team.id),
        save: (values, { id, version }) =>
          write(TeamUpdateDocument, { input: { ...values.named('team'), team: id, expectedVersion: version } }),
      })
    : { onSubmit: (values: Values) => write(TeamCreateDocument, { input: values.named('team') }) };
  const remove = team && (
    <Confirm
      action="Delete"
      question={`Delete ${team.name}?`}
      onConfirm={() => write(TeamDeleteDocument, { input: { team: team.slug } })}
    >
      Its channel goes with it. It must have no members and no boards.
    </Confirm>
  );
  return (
    <FormDialog
      kind="team"
      subject={team?.id ?? ''}
      {...form}
      title={team ? 'Edit team' : 'New team'}
      action="Save"
      aside={remove}
    >
      <NameFields />
    </FormDialog>
  );
}
