FROM node:24-trixie-slim
COPY web.ts /app/
USER node
CMD ["node", "/app/web.ts"]
