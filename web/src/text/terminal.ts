/* eslint-disable no-control-regex -- control characters are what this file removes */
const escapeSequence = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
const control = /[\x00-\x08\x0b-\x1f\x7f]/g;

/** A program's output as plain text: no escapes, and of a line that was redrawn only its last state. */
export function plainOutput(output: string): string {
  return output
    .replace(escapeSequence, '')
    .split('\n')
    .map((line) => line.split('\r').findLast((drawn) => drawn !== '') ?? '')
    .join('\n')
    .replace(control, '');
}
