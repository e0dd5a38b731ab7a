import { expect, test } from 'vitest';
import { highlight } from './highlight';
import { filesOfPatch, hunksByPath } from './patch';

const patch = `diff --git a/my cart.go b/my cart.go
--- a/my cart.go\t
+++ b/my cart.go\t
@@ -7,3 +9,3 @@ func total() {
 /* one
--- two
+three */ return
 end
\\ No newline at end of file
diff --git "a/say \\"hi\\"" "b/say \\"hi\\""
deleted file mode 100644
--- "a/say \\"hi\\""
+++ /dev/null
@@ -1 +0,0 @@
-hi
`;

test('lines are numbered as in their own side, whatever the file is called', () => {
  const files = hunksByPath(patch);
  expect([...files.keys()]).toEqual(['my cart.go', 'say "hi"']);
  expect(files.get('my cart.go')?.[0]?.map(({ kind, number }) => `${kind} ${number}`)).toEqual([
    'same 9',
    'removed 8',
    'added 10',
    'same 11',
  ]);
});

test('a comment keeps its colour across lines', () => {
  const [, , added] = highlight('cart.go', hunksByPath(patch).get('my cart.go')?.[0] ?? []);
  expect(added?.map(({ className }) => className)).toEqual(['hljs-comment', undefined, 'hljs-keyword']);
});

test('a patch tells a file’s old name, and a change of its mode', () => {
  const moved = `diff --git a/go.sh b/run.sh
similarity index 100%
rename from go.sh
rename to run.sh
diff --git a/build b/build
old mode 100644
new mode 100755
`;
  expect(filesOfPatch(moved)).toMatchObject([
    { path: 'run.sh', oldPath: 'go.sh' },
    { path: 'build', oldMode: '100644', newMode: '100755' },
  ]);
});
