// Makes sure that the dashboard's tests can run Chromium. It needs a font, which a bare machine lacks.
import { provide } from './system-packages.mjs';

const apt = ['chromium', 'chromium-common', 'fonts-inter'];
provide('browser', [{ name: 'chromium', apt, path: 'usr/lib/chromium/chromium', brew: 'chromium' }]);
