import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Revision, Stored } from '../../src/api/types.js';
import { AskAbout } from '../parts/dialog.js';
import { request } from '../state/request.js';
import { Changes } from './changes.js';
import { readRevision } from './draft.js';
import type { FormKind } from './form-kinds.js';

interface Props<Value> {
  readonly path: string;
  readonly kind: FormKind<Value>;
  readonly seen: Stored<Value>;
  readonly onDone: (stored: Revision<Value>) => void;
}

export function ResetButton<Value>({ path, kind, seen, onDone }: Props<Value>): VNode {
  const [asking, setAsking] = useState(false);
  const reset = (stored: Stored<Value>): Promise<void> => {
    const revision = 'revision' in stored ? stored.revision : undefined;
    return request<Revision<Value>>('DELETE', path, { revision }).then(onDone);
  };
  return (
    <>
      <button type="button" class="apart" onClick={() => setAsking(true)}>
        Reset…
      </button>
      {asking && (
        <AskAbout
          title="Reset to the defaults?"
          verb="Reset"
          danger
          seen={seen}
          reread={() => readRevision<Value>(path)}
          work={reset}
          onClose={() => setAsking(false)}
        >
          {(now, before) => (
            <>
              <p>{kind.reset}</p>
              {before && 'value' in before && 'value' in now && (
                <Changes kind={kind} before={before} now={now} />
              )}
            </>
          )}
        </AskAbout>
      )}
    </>
  );
}
