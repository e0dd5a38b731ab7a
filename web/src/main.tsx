import '@fontsource-variable/inter/wght.css';
import './ui/base.css';
import './ui/controls.css';
import './ui/marks.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { queryClient } from './api/queries';
import { forgetGraphiql } from './api/session';
import { App } from './shell/App';
import { restoreTheme } from './shell/theme';

restoreTheme();
forgetGraphiql();

const root = document.getElementById('root');
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>,
  );
}
