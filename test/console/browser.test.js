import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';
import { joinElection, scheduleJob } from 'thriftkeeper/election';
import { connectRegistry } from 'thriftkeeper/registry';
import { implement } from 'thriftkeeper/server';
import { Lab } from '../../gen-nodejs/lab.js';
import { defer, findChromium, recordingLogger, sharedZooKeeper, until } from '../kit/index.js';
import { failureOf, labClient, labHandlers, serveLab } from '../kit/lab.js';
import { LAB_POLICY, openConsole, PASSWORD } from './fixture.js';

const SCRIPT = '<script>document.title = "run"</script><img src=x onerror=alert(1)>';

describe('the console in Chromium', function () {
  this.timeout(90_000);
  let browser;
  /** Script errors, breaches of the content policy, and requests to anywhere else. */
  let faults;
  before(async () => {
    const executablePath = findChromium();
    assert.ok(
      executablePath,
      'These tests need Chromium. Install it, or set CHROMIUM to its path.',
    );
    browser = await chromium.launch({ executablePath });
    defer(() => browser.close());
  });
  beforeEach(() => void (faults = []));
  afterEach(() => assert.deepEqual(faults, []));

  async function open(site, route = '') {
    const page = await browser.newPage();
    defer(() => page.close());
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'console',
      (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()),
    );
    page.on('request', (it) => it.url().startsWith(`${site.url}/`) || faults.push(it.url()));
    await page.goto(`${site.url}/#/${route}`);
    const label = (name) => page.getByLabel(name, { exact: true });
    return Object.assign(page, {
      see: (text) => page.getByText(text).first().waitFor(),
      row: (text) => page.getByRole('row').filter({ hasText: text }),
      button: (name, within = page) => within.getByRole('button', { name, exact: true }),
      dialog: page.getByRole('dialog'),
      go: (to) => page.goto(`${site.url}/#/${to}`),
      label,
    });
  }

  async function visit(site, name, route) {
    const page = await open(site, route);
    await page.label('Name').fill(name);
    await page.label('Password').fill(PASSWORD);
    await page.button('Log in').click();
    await page.button('Log out').waitFor();
    return page;
  }

  const labPolicy = (site) => site.governance.servicePolicy({ service: 'Lab' });
  const storedPolicy = async (site) => (await labPolicy(site).read()).value;

  it('tells how to make the first admin, and logs in and out by keyboard alone', async () => {
    const site = await openConsole({ roles: [] });
    const page = await open(site);
    await page.see('thriftkeeper user add NAME --role admin');
    await site.governance.users.add('first', { password: PASSWORD, role: 'admin' });
    const isFocused = (locator) => locator.and(page.locator(':focus')).count();
    const tabTo = (locator) =>
      until(async () => (await isFocused(locator)) || page.keyboard.press('Tab'));
    await until(() => isFocused(page.label('Name')));
    await page.keyboard.type('first');
    await tabTo(page.label('Password'));
    await page.keyboard.type('not this one\n');
    await page.see('The name or the password is wrong.');
    await page.keyboard.press('ControlOrMeta+A');
    await page.keyboard.type(`${PASSWORD}\n`);
    await page.see('No services in the group "default" yet');

    await tabTo(page.getByRole('link', { name: 'Users' }));
    await page.keyboard.press('Enter');
    await page.row('first').waitFor();
    await tabTo(page.button('Add a user'));
    await page.keyboard.press('Enter');
    await until(() => isFocused(page.label('Name')));
    await page.keyboard.press('Escape');
    await until(() => isFocused(page.button('Add a user')));
    await tabTo(page.button('Log out'));
    await page.keyboard.press('Enter');
    await page.button('Log in').waitFor();
  });

  it('shows a server join and leave, and who calls it', async () => {
    const site = await openConsole();
    const { registry } = site;
    const page = await visit(site, 'admin');
    await labClient({ registry, app: 'shop' });
    const server = await serveLab({ registry, app: 'lab' });
    await page.getByRole('link', { name: 'Lab: No calls' }).waitFor();
    assert.equal(await page.locator('.edge title').textContent(), 'shop calls Lab: no calls');
    await page.getByRole('link', { name: 'Lab: No calls' }).click();
    await page.getByRole('link', { name: 'Instances' }).click();
    await page.row(server.address).getByText('Serving').waitFor();
    await server.close();
    await page.see('Start a server of Lab');
    assert.equal(await page.row(server.address).count(), 0);
  });

  it('documents a method and calls it', async () => {
    const site = await openConsole({ roles: ['operator'] });
    const climb = ({ children }) => children.length;
    await serveLab({ registry: site.registry, name: 'the one', handlers: { climb } });
    const page = await visit(site, 'operator', 'service?service=Lab&tab=methods');
    await page.see('Names the process that answers.');
    await page.button('Call whoami').click();
    await page.label('Outcome').getByText('"the one"').waitFor();

    await page.getByRole('link', { name: 'climb' }).click();
    await page.see('struct Tree');
    assert.deepEqual(JSON.parse(await page.label('tree').inputValue()), { children: [] });
    for (const [tree, outcome] of [
      ['{"children": [{}, {}]}', /^2$/],
      ['{"children": [7]}', /climb\.tree\.children\[0\]/],
      ['{', /tree is not JSON/],
    ]) {
      await page.label('tree').fill(tree);
      await page.button('Call climb').click();
      await page.label('Try it').getByText(outcome).waitFor();
    }
  });

  it('sets a quota that binds, charts the refusals, and resets it', async () => {
    const site = await openConsole({ roles: ['operator'] });
    await serveLab({ registry: site.registry });
    const client = await labClient({ registry: site.registry });
    const page = await visit(site, 'operator', 'service?service=Lab&tab=policy');
    await page.label('Quota').fill('two');
    await page.button('Save').click();
    await page.see('The quota must be a number');
    await page.label('Quota').fill('2');
    await page.label('Window (ms)').fill('3600000');
    await page.button('Save').click();
    await page.see('Saved.');
    assert.deepEqual((await storedPolicy(site)).quota, { calls: 2, windowMs: 3_600_000 });
    assert.equal((await until(() => failureOf(client.whoami()))).code, 'QUOTA_EXCEEDED');

    await page.getByRole('link', { name: 'Traffic' }).click();
    await page.row('QUOTA_EXCEEDED').waitFor();
    assert.equal(await page.getByRole('figure').locator('canvas').count(), 3);
    await page.getByRole('link', { name: 'Failures' }).click();
    await page.row('has used its quota').first().waitFor();
    await page.getByRole('searchbox').fill('0123456789abcdef');
    await page.see('No call matches');

    await page.getByRole('link', { name: 'Policy' }).click();
    await page.button('Reset…').click();
    await page.button('Reset', page.dialog).click();
    await until(() => client.whoami());
    await page.go('audit');
    await page.row('reset the policy of service "Lab"').getByText('operator').waitFor();
  });

  it('shows a conflicting edit, and saves over it only when asked again', async () => {
    const site = await openConsole();
    const page = await visit(site, 'admin', 'service?service=Lab&tab=policy');
    await page.label('Quota').fill('10');
    await labPolicy(site).update({ quota: { calls: 99 }, split: { '>=1.0.0': 100 } });
    await page.button('Save').click();
    await page.see('Someone else changed this');
    await page.row('Quota').getByText('99').waitFor();
    assert.equal((await storedPolicy(site)).quota.calls, 99);
    await page.button('Save mine anyway').click();
    await page.see('Saved.');
    const { quota, split } = await storedPolicy(site);
    assert.deepEqual([quota, split], [{ calls: 10 }, { '>=1.0.0': 100 }]);
  });

  it('edits weights, rotation, keys, references and configuration', async () => {
    const site = await openConsole();
    const { address } = await serveLab({ registry: site.registry });
    const page = await visit(site, 'admin', 'service?service=Lab&tab=instances');
    await page.button('Weight', page.row(address)).click();
    await page.dialog.getByRole('textbox').fill('25');
    await page.keyboard.press('Enter');
    await page.see('own: 100');
    await page.button('Take out').click();
    await page.see('It is the last one.');
    await page.button('Take out', page.dialog).click();
    await page.button('Put back').waitFor();
    assert.deepEqual((await storedPolicy(site)).instances, {
      [address]: { weight: 25, enabled: false },
    });

    for (const route of ['service?service=Lab&tab=policy', 'reference?service=Lab&app=shop']) {
      await page.go(route);
      await page.see(route.includes('shop') ? 'Version range' : 'Window (ms)');
      await page.label('Secret key').selectOption('set');
      await page.label('New key').fill('s3cret');
      await page.label('Split between versions').fill('>=2.0.0=10, 1.x = 90%');
      await page.button('Save').click();
      await page.see('Saved.');
    }
    const split = { '>=2.0.0': 10, '1.x': 90 };
    const reference = site.governance.referencePolicy({ app: 'shop', service: 'Lab' });
    assert.deepEqual((await reference.read()).value, { split, hasSecretKey: true });
    await page.go('service?service=Lab&tab=methods');
    await page.see('This service needs its secret key.');
    await page.label('Secret key').fill('s3cret');
    await page.keyboard.press('Enter');
    await page.button('Call whoami').waitFor();

    await page.go('configuration?app=shop');
    await page.label('Properties').fill('colour=blue');
    await page.button('Save').click();
    await page.see('Saved.');
    const { value } = await site.governance.configuration({ app: 'shop' }).read();
    assert.deepEqual(value.values, { colour: 'blue' });
  });

  it('refuses a viewer, and logs them out when an admin removes them', async () => {
    const site = await openConsole();
    await serveLab({ registry: site.registry });
    const admin = await visit(site, 'admin', 'users');
    await admin.button('Add a user').click();
    await admin.label('Name').fill('guest');
    await admin.label('Password').fill(PASSWORD);
    await admin.button('Add').click();
    await admin.row('guest').getByText('viewer').waitFor();

    const page = await visit(site, 'guest', 'service?service=Lab&tab=policy');
    assert.ok(await page.label('Quota').isDisabled());
    await page.go('service?service=Lab&tab=methods');
    assert.ok(await page.button('Call whoami').isDisabled());
    const body = JSON.stringify({ revision: 'none', change: { quota: { calls: 1 } } });
    const init = { method: 'PATCH', headers: { 'content-type': 'application/json' }, body };
    const status = await page.evaluate(
      async (args) => (await fetch(...args)).status,
      [LAB_POLICY, init],
    );
    assert.deepEqual([status, (await storedPolicy(site)).quota], [403, undefined]);
    await page.go('configuration');
    await page.see('This needs the role operator, and you have the role viewer.');
    await page.go('users');
    await page.see('This needs the role admin');

    await admin.button('Remove', admin.row('guest')).click();
    await admin.button('Remove', admin.dialog).click();
    await page.button('Log in').waitFor();
  });

  it('shows markup from the registry and from a service as text', async () => {
    const site = await openConsole();
    const { registry, logger } = site;
    const methods = Lab.schema.methods.map((method) => ({ ...method, doc: SCRIPT }));
    const service = { ...Lab, schema: { ...Lab.schema, methods } };
    const options = { name: SCRIPT, metadata: { note: SCRIPT } };
    await serveLab({
      registry,
      app: SCRIPT,
      services: [implement(service, labHandlers(SCRIPT), options)],
    });
    const election = await joinElection('sweeper', { registry, logger, id: SCRIPT });
    defer(() => election.close());
    const run = () => Promise.reject(new Error(SCRIPT));
    const job = await scheduleJob({ registry, logger, name: 'nightly', cron: '* * * * * *', run });
    defer(() => job.close());

    const page = await visit(site, 'admin');
    const seeAsText = async (within, text = SCRIPT) => {
      await within.getByText(text).first().waitFor();
      assert.equal(await page.locator('main script, main img').count(), 0);
    };
    await seeAsText(page.label('All services'));
    await page.getByRole('link', { name: SCRIPT, exact: true }).click();
    await seeAsText(page.getByRole('heading'));
    await page.getByRole('link', { name: 'Instances' }).click();
    await seeAsText(page.label('Instances'), `note=${SCRIPT}`);
    await page.getByRole('link', { name: 'Methods' }).click();
    await seeAsText(page.label('whoami'));
    await page.button('Call whoami').click();
    await seeAsText(page.label('Outcome'), JSON.stringify(SCRIPT));
    await page.go('elections');
    await seeAsText(page.row('sweeper'));
    await seeAsText(page.row('nightly'));
  });

  it('pages and filters 1,000 instances', async () => {
    const site = await openConsole();
    for (let i = 0; i < 1000; i++) {
      await serveLab({
        registry: site.registry,
        drainGraceMs: 0,
        service: { metadata: { shard: `#${i}.` } },
      });
    }
    const page = await visit(site, 'admin', 'service?service=Lab&tab=instances');
    await page.see('1–25 of 1,000');
    await page.button('Next').click();
    await page.see('26–50 of 1,000');
    await until(async () => (await page.getByText('Serving').count()) === 25);
    await page.getByRole('searchbox').fill('#777.');
    await until(async () => (await page.row('shard=').count()) === 1);
    await page.row('shard=#777.').getByText('Serving').waitFor();
  });

  it('follows the light or dark of the system, until the user chooses', async () => {
    const page = await visit(await openConsole(), 'admin');
    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const light = await background();
    await page.emulateMedia({ colorScheme: 'dark' });
    assert.notEqual(await background(), light);
    await page.getByRole('button', { name: 'Switch theme' }).click();
    await page.reload();
    await page.button('Log out').waitFor();
    assert.equal(await background(), light);
  });

  it('says when ZooKeeper is unreachable, keeps what it knew, and recovers', async () => {
    const zooKeeper = await sharedZooKeeper();
    const link = await zooKeeper.link();
    const registry = await connectRegistry(link.address, { logger: recordingLogger() });
    defer(() => registry.close());
    const site = await openConsole({ registry });
    const { address } = await serveLab({ registry: zooKeeper.address, drainGraceMs: 0 });
    const page = await visit(site, 'admin', 'service?service=Lab&tab=instances');
    const admin = await site.logIn('admin');
    await page.row(address).waitFor();

    link.refuse();
    await page.getByRole('alert').getByText('ZooKeeper is unreachable.').waitFor();
    assert.equal(await page.row(address).count(), 1);
    const call = { service: 'Lab', address, method: 'whoami', arguments: '' };
    assert.equal((await admin('POST', 'api/call', call)).body.result, 'lab');
    const edit = () => admin('PATCH', LAB_POLICY, { revision: 'none', change: { split: null } });
    const login = site.anonymous('POST', 'api/session', { name: 'admin', password: PASSWORD });
    for (const { status, body } of [await edit(), await login]) {
      assert.deepEqual(
        [status, body.error],
        [503, 'ZooKeeper is unreachable. Try again when it is back.'],
      );
    }
    assert.equal(site.logger.find(/changed/), undefined);

    link.restore();
    await page.see('Registry: connected');
    assert.equal((await edit()).status, 200);
    await site.close();
    await page.see('The console does not answer.');
  });
});
