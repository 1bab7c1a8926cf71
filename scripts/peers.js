import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { findJavaTool, findZooKeeper } from '../packages/cli/dist/local-zookeeper/index.js';
import { findChromium, JARS, PYTHON, THRIFT_COMPILER } from '../test/kit/installed.js';

const works = (command, ...args) =>
  command !== undefined && spawnSync(command, args, { stdio: 'ignore' }).status === 0;

/**
 * The programs that the tests talk to. `apt` and `brew` name the packages that hold each, and
 * `byHand` says what to do where there is no such package.
 */
export const PEERS = [
  {
    name: 'ZooKeeper',
    isPresent: () => findZooKeeper() !== undefined,
    apt: ['zookeeper'],
    brew: ['zookeeper'],
    byHand: "unpack Apache's binary release and set ZOOKEEPER_HOME",
  },
  {
    name: 'a JDK',
    isPresent: () => works(findJavaTool('javac'), '-version'),
    apt: ['default-jdk-headless'],
    brew: ['openjdk'],
    byHand: 'install one and set JAVA_HOME',
  },
  {
    name: "Apache's Thrift compiler",
    isPresent: () => works(THRIFT_COMPILER, '--version'),
    apt: ['thrift-compiler'],
    brew: ['thrift'],
    byHand: 'put "thrift" on PATH, or set THRIFT_COMPILER',
  },
  {
    name: 'Thrift for Java',
    isPresent: () => JARS.thrift.every(existsSync),
    apt: ['libthrift-java', 'libslf4j-java'],
    byHand: `provide ${JARS.thrift.join(', ')} (JAVA_LIBRARIES sets the folder)`,
  },
  {
    name: 'Curator',
    isPresent: () => JARS.curator.every(existsSync),
    apt: ['libcurator-recipes-java', 'libcurator-discovery-java', 'libjackson2-databind-java'],
    byHand: `provide ${JARS.curator.join(', ')} (JAVA_LIBRARIES sets the folder)`,
  },
  {
    name: 'Thrift and Kazoo for Python',
    isPresent: () => works(PYTHON, '-c', 'import thrift.Thrift, kazoo'),
    apt: ['python3-thrift', 'python3-kazoo'],
    byHand: `run "${PYTHON} -m pip install thrift kazoo" (THRIFT_PYTHON picks the interpreter)`,
  },
  {
    name: 'Chromium',
    isPresent: () => findChromium() !== undefined,
    apt: ['chromium'],
    brew: ['google-chrome'],
    byHand: 'install it or Chrome, and set CHROMIUM to the program',
  },
  ...[
    ['openssl', 'version'],
    ['git', '--version'],
  ].map(([name, argument]) => ({
    name,
    isPresent: () => works(name, argument),
    apt: [name],
    brew: [name],
    byHand: 'put it on PATH',
  })),
];
