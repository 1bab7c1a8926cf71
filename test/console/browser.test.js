import assert from 'node:assert/strict';
import { joinElection, scheduleJob } from 'thriftkeeper/election';
import { connectRegistry } from 'thriftkeeper/registry';
import { implement } from 'thriftkeeper/server';
import { Lab } from '../../gen-nodejs/lab.js';
import { paths } from '../../packages/store/dist/internal.js';
import { defer, recordingLogger, sharedZooKeeper, until } from '../kit/index.js';
import { labClient, labHandlers, serveLab } from '../kit/lab.js';
import { useChromium } from './chromium.js';
import { LAB_POLICY, openConsole, PASSWORD } from './fixture.js';

const SCRIPT = '<script>document.title = "run"</script><img src=x onerror=alert(1)>';

describe('the console in Chromium', function () {
  this.timeout(90_000);
  const { open, visit } = useChromium();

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
    await page
      .row(server.address)
      .getByText(/^Serving$/)
      .waitFor();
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
    await until(async () => (await page.getByText(/^Serving$/).count()) === 25);
    await page.getByRole('searchbox').fill('#777.');
    await until(async () => (await page.row('shard=').count()) === 1);
    await page
      .row('shard=#777.')
      .getByText(/^Serving$/)
      .waitFor();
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
    const link = await (await sharedZooKeeper()).link();
    const options = { auth: 'ops:secret', logger: recordingLogger() };
    const registry = await connectRegistry(link.address, options);
    defer(() => registry.close());
    const site = await openConsole({ registry });
    const { address } = await serveLab({ registry, drainGraceMs: 0 });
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
    // The call's entry has waited for ZooKeeper.
    await until(async () => (await site.store.children(paths.audit)).length === 2);
    await site.close();
    await page.see('The console does not answer.');
  });
});
