# From the root of the repository: docker build -f deploy/Dockerfile -t usher .
ARG NODE_IMAGE=node:22-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /app
COPY . .
RUN npm run build
RUN rm -rf node_modules && npx --yes "$(node -p "require('./package.json').packageManager")" install --prod --frozen-lockfile --ignore-scripts

FROM ${NODE_IMAGE}
WORKDIR /app
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/package.json /app/LICENSE ./
RUN ln -s /app/dist/usher.js /usr/local/bin/usher
ENV NODE_ENV=production USHER_HOST=0.0.0.0
# The image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 8080 50051
ENTRYPOINT ["usher"]
CMD ["--help"]
