import { z } from 'zod';
import { strictOptions } from '#support';

export interface HttpOptions {
  /** With any query. Default: the one in the instance's node, or else `'/'`. */
  readonly path?: string;
  /** Sent with every request, such as `Authorization` or `Host`. */
  readonly headers?: Readonly<Record<string, string>>;
}

/** These say how a message lies on its connection, which is the transport's to decide. */
const OUR_HEADERS = /^(connection|content-length|expect|keep-alive|transfer-encoding|upgrade)$/i;

function headerProblem([name, value]: [string, string]): string | undefined {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) return `${JSON.stringify(name)} is no header's name`;
  if (OUR_HEADERS.test(name)) return `"${name}" is set by the transport`;
  return /^[\t -~]*$/.test(value) ? undefined : `the value of "${name}" must be printable ASCII`;
}

export const httpRules = strictOptions({
  path: z
    .string()
    .regex(/^\/[!-~]*$/, 'expected a path that starts with "/", in ASCII with no spaces')
    .optional(),
  headers: z
    .record(z.string(), z.string())
    .superRefine((headers, context) => {
      const problem = Object.entries(headers).map(headerProblem).find(Boolean);
      if (problem !== undefined) context.addIssue(problem);
    })
    .optional(),
});
