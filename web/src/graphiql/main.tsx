import 'graphiql/setup-workers/vite';
import 'graphiql/style.css';
import './page.css';
import { GraphiQL } from 'graphiql';
import { createRoot } from 'react-dom/client';
import { forgetGraphiql } from '../api/session';
import examples from './examples.gql?raw';
import { transport } from './transport';

forgetGraphiql();

// Headers hold tokens, and answers hold cards. Neither may outlast the tab, so nothing is written to the browser's storage.
const kept = new Map<string, string>();
const storage = {
  getItem: (key: string) => kept.get(key) ?? null,
  setItem: (key: string, value: string) => void kept.set(key, value),
  removeItem: (key: string) => void kept.delete(key),
  clear: () => kept.clear(),
  get length() {
    return kept.size;
  },
};

const root = document.getElementById('root');
if (root)
  createRoot(root).render(
    <GraphiQL transport={transport} storage={storage} defaultQuery={examples} defaultEditorToolsVisibility="headers" />,
  );
