import { startPython } from '../kit/index.js';
import { COMMON, SASL, testMatrix, THEADER, UNIX, ZLIB } from './matrix.js';
import { driving, IDL } from './peers.js';

// Its HTTP client would send even a loopback call to a proxy that the environment names.
const options = { idl: [IDL], env: { no_proxy: '*' } };

describe("interop with Apache's Python library", () => {
  testMatrix({
    start: async (folder) =>
      driving(await startPython('test/interop/python_peer.py', [folder], options)),
    both: [...COMMON, ...ZLIB, ...UNIX, ...THEADER],
    clientOnly: SASL,
  });
});
