import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import react from '@vitejs/plugin-react';
import type { Plugin } from 'vite';
import { defineConfig } from 'vitest/config';

const outDir = join(import.meta.dirname, 'dist/site');

/** Replaces each text file with NAME.gz, which is what the Go package embeds and sends. */
function storeGzipped(): Plugin {
  return {
    name: 'store-gzipped',
    apply: 'build',
    async writeBundle() {
      const names = (await readdir(outDir, { recursive: true })).filter((name) => /\.(html|js|css|svg)$/.test(name));
      await Promise.all(
        names.map(async (name) => {
          const file = join(outDir, name);
          await writeFile(`${file}.gz`, await promisify(gzip)(await readFile(file), { level: 9 }));
          await rm(file);
        }),
      );
    },
  };
}

export default defineConfig({
  plugins: [react(), storeGzipped()],
  build: {
    outDir,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    // GraphiQL's editor is one large chunk. A browser test holds the Board page to its own limit.
    chunkSizeWarningLimit: 6000,
    rolldownOptions: { input: ['index.html', 'graphiql.html'], checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { '/graphql': { target: process.env.BOARD_URL ?? 'http://127.0.0.1:7420', ws: true } } },
  test: { include: ['src/**/*.test.{ts,tsx}'] },
});
