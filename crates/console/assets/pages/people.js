// Who may sign in, by name or by group, and with which role and agents.

import { button, toast } from '../action.js';
import { api } from '../api.js';
import { confirm, dialog } from '../dialog.js';
import { patchOf } from '../form/changes.js';
import { OMIT, choices } from '../form/fields.js';
import { Form, form } from '../form/form.js';
import { feed } from '../live.js';
import { agentDirectory, forgetNames } from '../names.js';
import { redraw } from '../router.js';
import { badge, capitalized, count, header, muted, notice, prose, tabs, time } from '../ui.js';

/** @type {Record<Api.PersonRole, string>} */
const ROLES = {
  member: 'Member: uses their agents',
  approver: 'Approver: also decides approvals',
  admin: 'Admin: does everything',
};
/** @type {Record<Api.Provider, string>} */
const WAYS = { github: 'GitHub', oidc: 'Single sign-on' };
const ENDS = 'sessions, tokens, runs and unsent writes end at once';
const MOST_AGENTS_NAMED = 3;

/** @param {Visit} visit */
export async function peoplePage(visit) {
  const { providers } = await api('GET /session/providers');
  const isOnGroups = visit.query.show === 'groups';
  const shape = { filters: {}, idsOf: agentsNamedFor };
  const list = isOnGroups
    ? feed(visit, 'GET /v1/group-mappings', {
        ...shape,
        describe: describeGroup,
        empty: 'No group is mapped, so only the people who are listed can sign in.',
      })
    : feed(visit, 'GET /v1/people', {
        ...shape,
        describe: (person, name) => describePerson(person, name, visit.session),
        empty: 'Nobody is listed yet. Add yourself first, as an admin.',
      });
  const lacksProvider = isOnGroups && !providers.includes('oidc');
  return [
    header('People', {
      lead: 'Nobody signs in who is not listed here, or in a group that is.',
      actions: isOnGroups
        ? button('Add a group', addGroup, 'primary')
        : button('Add a person', () => addPerson(providers), 'primary'),
    }),
    tabs('show', isOnGroups ? 'groups' : 'people', { people: 'People', groups: 'Groups' }),
    lacksProvider &&
      notice('warn', prose('Groups come from single sign-on, which needs `NOVO_OIDC_ISSUER`')),
    await list,
  ];
}

/** @param {{ agentIds: string[], access?: Api.PersonAccess | null }} holder */
function agentsNamedFor({ agentIds, access }) {
  return (access?.agentIds ?? agentIds).slice(0, MOST_AGENTS_NAMED);
}

/** @type {(ids: string[], name: (id: string) => string) => string} */
const agentsIn = (ids, name) =>
  (ids.length <= MOST_AGENTS_NAMED && ids.map(name).join(', ')) || count(ids.length, 'agent');

/**
 * @param {Api.Person} person
 * @param {(id: string) => string} name
 * @param {Api.Session} session
 * @returns {Row}
 */
function describePerson(person, name, session) {
  const { id, account, access, enabled, lastSignedInAt } = person;
  const isOwn = id === session.person?.id;
  const whose = isOwn ? 'Your' : 'Their';
  const login = account?.provider === 'github' ? account.login : person.githubLogin;
  const role = access?.role ?? person.role;
  const flip = () => api('PATCH /v1/people/{id}', { id, body: { enabled: !enabled } }).then(redraw);
  const disable = () => confirm(`Disable ${person.name}?`, `${whose} ${ENDS}`, 'Disable', flip);
  const comesBack = person.groups.length
    ? '. A mapped group lets them in again: to keep them out, disable them'
    : '';
  const remove = () =>
    confirm(`Delete ${person.name}?`, `${whose} ${ENDS}${comesBack}`, 'Delete', () =>
      api('DELETE /v1/people/{id}', { id }).then(redraw),
    );
  return {
    title: person.name,
    excerpt:
      login &&
      !account &&
      'GitHub did not confirm this login. Check its spelling: for a week, whoever has it can sign in.',
    detail: [
      role && capitalized(role) + (role === person.role ? '' : ' by group'),
      login ? `@${login} on GitHub` : person.email !== person.name && person.email,
      agentsIn(access?.agentIds ?? person.agentIds, name),
      lastSignedInAt ? ['signed in ', time(lastSignedInAt)] : 'has not signed in',
      isOwn && 'You',
    ],
    status: enabled ? !access && badge('no_access') : badge('disabled'),
    actions: [
      button('Edit', () => editPerson(person), 'quiet'),
      button(enabled ? 'Disable' : 'Enable', enabled ? disable : flip, 'quiet'),
      button('Delete', remove, 'quiet'),
    ],
  };
}

/**
 * @param {Api.GroupMapping} mapping
 * @param {(id: string) => string} name
 * @returns {Row}
 */
function describeGroup(mapping, name) {
  const { id, group, role, agentIds } = mapping;
  const remove = () =>
    confirm(`Delete ${group}?`, 'Its people lose what only this group gave them', 'Delete', () =>
      api('DELETE /v1/group-mappings/{id}', { id }).then(redraw),
    );
  return {
    title: group,
    detail: [capitalized(role), agentsIn(agentIds, name)],
    actions: [button('Edit', () => editGroup(mapping), 'quiet'), button('Delete', remove, 'quiet')],
  };
}

/**
 * @param {Pick<import('../form/fields.js').Fields<{ agentIds: string[] }>, 'checklist'>} f
 * @param {Api.Named[]} agents
 */
const agentsField = (f, agents) =>
  f.checklist('agentIds', 'Agents', choices(agents), {
    hint: agents.length ? 'Those that may act for them' : 'There are no agents yet',
  });

/** @param {Api.Provider[]} providers */
async function addPerson(providers) {
  const agents = await agentDirectory();
  /** @param {Api.NewPerson} body */
  const submit = (body) => api('POST /v1/people', { body }).then(redraw);
  dialog(
    'Add a person',
    form({
      draft: 'person/new',
      start: { ui: { way: providers.includes('oidc') ? 'oidc' : 'github' } },
      buttons: [{ label: 'Add the person', submit }],
      fields: (f) => [
        f.select('ui.way', 'Signs in with', WAYS),
        f.when('ui.way', 'github', f.text('githubLogin', 'GitHub login', { required: true })),
        f.when('ui.way', 'oidc', f.text('email', 'Email address', { required: true })),
        f.text('name', 'Name', { empty: OMIT, hint: 'Left empty, it is the login or address' }),
        f.select('role', 'Role', ROLES),
        agentsField(f, agents),
      ],
    }),
  );
}

async function addGroup() {
  const agents = await agentDirectory();
  /** @param {Api.NewGroupMapping} body */
  const submit = (body) => api('POST /v1/group-mappings', { body }).then(redraw);
  dialog(
    'Add a group',
    form({
      draft: 'group/new',
      buttons: [{ label: 'Add the group', submit }],
      fields: (f) => [
        f.text('group', 'Group', { required: true, hint: 'Exactly as your provider sends it' }),
        f.select('role', 'Role', ROLES),
        agentsField(f, agents),
      ],
    }),
  );
}

/** @param {Api.Person} person */
async function editPerson(person) {
  const { id, groups } = person;
  const agents = await agentDirectory();
  const roles =
    groups.length || !person.role ? { none: 'Only what their groups give', ...ROLES } : ROLES;
  /** @param {Api.PersonPatch} body */
  const save = (body) => api('PATCH /v1/people/{id}', { id, body });
  edit(person.name, { ...person, role: person.role ?? 'none' }, save, (f) => [
    f.text('name', 'Name', { required: true }),
    f.select('role', 'Role', roles, { parse: (role) => (role === 'none' ? null : role) }),
    agentsField(f, agents),
    groups.length > 0 && muted(`Their groups when they last signed in: ${groups.join(', ')}.`),
  ]);
}

/** @param {Api.GroupMapping} mapping */
async function editGroup(mapping) {
  const agents = await agentDirectory();
  /** @param {Api.GroupMappingPatch} body */
  const save = (body) => api('PATCH /v1/group-mappings/{id}', { id: mapping.id, body });
  edit(mapping.group, mapping, save, (f) => [
    f.select('role', 'Role', ROLES),
    agentsField(f, agents),
  ]);
}

/**
 * Sends only the fields that were changed, so that another admin's change of the others stays.
 * @template Patch
 * @param {string} name
 * @param {Values & { id: string } | Api.GroupMapping} stored
 * @param {(patch: Patch) => Promise<unknown>} save
 * @param {(f: import('../form/fields.js').Fields<Patch>) => Child} fields
 */
function edit(name, stored, save, fields) {
  /** @param {Patch} edited */
  const submit = async (edited) => {
    await save(
      /** @type {Patch} */ (patchOf(stored, changes.untouched, /** @type {Values} */ (edited))),
    );
    forgetNames();
    redraw();
    toast('Saved.');
  };
  /** @type {Form<Patch>} */
  const changes = new Form({
    draft: stored.id,
    start: stored,
    fields,
    buttons: [{ label: 'Save', submit }],
  });
  dialog(`Edit ${name}`, changes.element);
}
