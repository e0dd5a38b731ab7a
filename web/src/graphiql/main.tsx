import 'graphiql/setup-workers/vite';
import 'graphiql/style.css';
import './page.css';
import { GraphiQL } from 'graphiql';
import { createRoot } from 'react-dom/client';
import examples from './examples.gql?raw';
import { transport } from './transport';

const root = document.getElementById('root');
if (root)
  createRoot(root).render(
    <GraphiQL transport={transport} defaultQuery={examples} defaultEditorToolsVisibility="headers" />,
  );
