import assert from 'node:assert/strict';
import { installMissing } from '../../scripts/install-missing.js';

const APT = 'apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends zookeeper';

/** Runs the installer on a pretend machine that lacks ZooKeeper, and gives what happened. */
function installOn({ programs, succeeds = () => true, ...traits }) {
  const events = [];
  let present = false;
  const peers = [
    { name: 'git', isPresent: () => true, apt: ['git'], brew: ['git'] },
    {
      name: 'ZooKeeper',
      isPresent: () => present,
      apt: ['zookeeper'],
      brew: ['zookeeper'],
      byHand: 'set ZOOKEEPER_HOME',
    },
  ];
  const machine = {
    has: (program) => programs.includes(program),
    mayInstall: true,
    say: (text) => events.push(`said ${text.split('.')[0]}`),
    run(words) {
      events.push(words.join(' '));
      present ||= words.includes('install') && succeeds(words);
      return succeeds(words);
    },
    ...traits,
  };
  try {
    installMissing(peers, machine);
    return { events };
  } catch (error) {
    return { events, failure: error.message };
  }
}

describe('installing the peers of the tests', () => {
  it('says what is missing, then installs only that', () => {
    assert.deepEqual(installOn({ programs: ['apt-get'], isRoot: true }), {
      events: [
        'said The tests need ZooKeeper',
        'apt-get update -qq',
        'apt-get install -y -qq --no-install-recommends zookeeper',
      ],
    });
    assert.deepEqual(installOn({ programs: ['brew'] }), {
      events: ['said The tests need ZooKeeper', 'brew install zookeeper'],
    });
  });

  for (const [situation, traits] of Object.entries({
    'there is no sudo': { programs: ['apt-get'] },
    'sudo wants a password and there is no terminal': { succeeds: () => false },
    'the install fails': { canPrompt: true, succeeds: () => false },
    'installing is switched off': { mayInstall: false },
  })) {
    it(`fails with the one command to run when ${situation}`, () => {
      const { failure } = installOn({ programs: ['apt-get', 'sudo'], ...traits });
      assert.equal(
        failure,
        `The tests cannot run without ZooKeeper.\nRun this, then try again:\n  sudo ${APT}`,
      );
    });
  }

  it('says what to do by hand where it knows no package manager', () => {
    assert.deepEqual(installOn({ programs: [] }), {
      events: [],
      failure: 'The tests cannot run without ZooKeeper.\nFor ZooKeeper: set ZOOKEEPER_HOME.',
    });
  });
});
