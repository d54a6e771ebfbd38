"""Small applications. `routes` lists all of one's routes, and `links` some links; `not` marks a wrong one."""

ROUTED = {
    "FastAPI": """
        --- app/config.py
        class Settings:
            API_V1: str = "/api/v1"
        settings = Settings()
        --- app/items.py
        from fastapi import APIRouter
        router = APIRouter(prefix="/items")
        @router.get("/")
        def listing(): ...
        @router.get("/me")
        def mine(): ...
        @router.api_route("/{id:int}", methods=["PUT", "PATCH"])
        async def update(id): ...
        @router.get("/{id}")
        def read(id): ...
        def files(rest): ...
        router.add_api_route("/files/{rest:path}", files)
        --- app/main.py
        from fastapi import FastAPI, APIRouter
        from app.config import settings
        from app.items import router as items
        def create_app():
            app, unused = FastAPI(), 1
            api = APIRouter(prefix=settings.API_V1)
            api.include_router(items, prefix="/shop")
            app.include_router(api)
        --- tests/test_items.py
        from unittest import mock
        from app.config import settings
        BASE = f"{settings.API_V1}/shop/items"
        @mock.patch("/not/a/route")
        def test_update(client, item):
            url = BASE + "/%d" % item.id
            client.put(url, json={})
        def test_mine(client): client.get(f"{BASE}/me?full=1")
        def test_file(client): client.request("GET", "{}/files/a/b.txt".format(BASE))
        def test_other(client, d): client.get("https://api.github.com/api/v1/shop/items/me"); d.get("items")
        --- routes
        GET /api/v1/shop/items/ listing
        GET /api/v1/shop/items/me mine
        PUT /api/v1/shop/items/{id} update
        PATCH /api/v1/shop/items/{id} update
        GET /api/v1/shop/items/{id} read
        GET /api/v1/shop/items/files/{*rest} files
        --- requests
        test_update PUT /api/v1/shop/items/{id}
        test_mine GET /api/v1/shop/items/me
        test_file GET /api/v1/shop/items/files/{*rest}
    """,
    "Flask": """
        --- blog/__init__.py
        from flask import Blueprint, Flask
        bp = Blueprint("posts", __name__, url_prefix="/posts")
        auth = Blueprint("auth", __name__, url_prefix="/unused")
        def create_app():
            app = Flask(__name__)
            app.register_blueprint(bp)
            app.register_blueprint(auth, url_prefix="/auth")
            from .views import About
            app.add_url_rule("/about", view_func=About.as_view("about"))
        --- blog/views.py
        from . import bp, auth
        @bp.route("/<int:id>/edit", methods=("GET", "POST"))
        def edit(id): return url_for("auth.login")
        @auth.post("/login")
        def login(): ...
        class About:
            def get(self): ...
        --- blog/templates/post.html
        <form method="post" action="{{ url_for('posts.edit', id=1) }}"></form>
        --- routes
        GET /posts/{id}/edit edit
        POST /posts/{id}/edit edit
        POST /auth/login login
        ANY /about About
        --- requests
        blog/templates/post.html POST /posts/{id}/edit
        --- links
        blog/views.py#edit uses blog/views.py#POST /auth/login
    """,
    "Django and DRF": r"""
        --- site/urls.py
        from django.urls import include, path, re_path
        from shop import views
        extra = [path("feed/", views.feed)]
        urlpatterns = [
            path("shop/<slug:store>/", include("shop.urls", namespace="shop")),
            path("more/", include([path("a/", include(extra))])),
            re_path(r"^old/(?P<year>[0-9]{4})/$", login_required(views.feed), name="old"),
        ]
        --- shop/urls.py
        from django.urls import include, path
        from rest_framework import routers
        from . import views
        router = routers.DefaultRouter()
        router.register(r"orders", views.Orders, basename="order")
        urlpatterns = [path("cart/", views.Cart.as_view(), name="cart")]
        urlpatterns += [path("api/", include(router.urls))]
        --- shop/views.py
        from rest_framework import viewsets
        def feed(request): ...
        class Cart:
            def get(self, request): ...
            def post(self, request): ...
        class Orders(viewsets.ReadOnlyModelViewSet):
            def destroy(self, request): ...
            @action(detail=True, methods=["post"])
            def mark_paid(self, request): ...
        --- shop/tests.py
        class T:
            def setUp(self): self.url = "/more/a/feed/"
            def test_cart(self): self.client.post(reverse("shop:cart", args=["x"]))
            def test_paid(self): self.client.post(reverse("order-mark-paid"))
            def test_old(self): self.client.get("/old/2020/")
            def test_feed(self): self.client.get(self.url)
        --- routes
        ANY /more/a/feed/ feed
        ANY /old/{year}/ feed
        ANY /shop/{store}/cart/ Cart
        GET /shop/{store}/api/orders/ Orders
        GET /shop/{store}/api/orders/{pk}/ Orders
        DELETE /shop/{store}/api/orders/{pk}/ Orders.destroy
        POST /shop/{store}/api/orders/{pk}/mark_paid/ Orders.mark_paid
        --- requests
        T.test_cart ANY /shop/{store}/cart/
        T.test_paid POST /shop/{store}/api/orders/{pk}/mark_paid/
        T.test_old ANY /old/{year}/
        T.test_feed ANY /more/a/feed/
        --- links
        shop/tests.py#T.test_cart requests shop/views.py#Cart.post
        not shop/tests.py#T.test_cart requests shop/views.py#Cart.get
    """,
    "Express": """
        --- server/app.js
        const express = require('express')
        const app = express()
        app.use(express.json())
        app.use('/v1', auth, require('./routes'))
        require('./health')(app)
        --- server/health.js
        module.exports = (app) => { app.get('/health', (req, res) => res.send()) }
        --- server/routes/index.js
        const router = require('express').Router()
        const users = require('./users')
        const table = [{ path: '/users', route: users }]
        table.forEach((each) => { router.use(each.path, each.route) })
        module.exports = router
        --- server/routes/users.js
        const { Router } = require('express')
        const store = require('../store')
        const router = Router()
        router.route('/').get(store.list).post(check('x'), wrap(store.add))
        router.route('/:id').delete(async (req, res) => { store.drop() })
        router.get('/:id/posts/:page?', async (req, res) => { store.list() })
        module.exports = router
        --- server/store.js
        exports.list = () => {}
        exports.add = () => {}
        exports.drop = () => {}
        --- web/http.js
        export const api = axios.create({ baseURL: 'http://localhost:3000/v1/users' })
        --- web/users.js
        import { api } from './http'
        const PATHS = { users: '/v1/users' }
        export const posts = (id) => api.get(`/${id}/posts`)
        export const add = (user) => axios({ url: PATHS.users, method: 'post', data: user })
        export function drop(id) { const options = { method: 'DELETE' }; fetch(host + '/v1/users/' + id, options) }
        export const list = () => request(app).get('/users').query({})
        export const go = () => router.push('/v1/users')
        --- routes
        GET /health module.exports.handler of GET /health
        GET /v1/users list
        POST /v1/users add
        DELETE /v1/users/{id} handler of DELETE
        GET /v1/users/{id}/posts/{page?} handler of GET /:id/posts/:page?
        --- requests
        posts GET /v1/users/{id}/posts/{page?}
        add POST /v1/users
        drop DELETE /v1/users/{id}
        list GET /v1/users
        --- links
        server/routes/users.js#handler of DELETE calls server/store.js#drop
        not server/routes/users.js#handler of DELETE calls server/store.js#list
    """,
    "Nest": """
        --- api/package.json
        {}
        --- api/src/main.ts
        import { NestFactory } from '@nestjs/core'
        async function bootstrap() { const app = await NestFactory.create(M); app.setGlobalPrefix('api') }
        --- api/src/cats.ts
        import { Controller, Get, Patch } from '@nestjs/common'
        @Controller('cats')
        export class Cats {
          @Get() all() {}
          @UseGuards(G)
          @Patch(':id')
          update(@Param('id') id: string) {}
        }
        --- ui/cats.service.ts
        export class CatService {
          private base = `${environment.apiUrl}/cats`
          constructor(private http: HttpClient) {}
          all() { return this.http.get<Cat[]>(this.base) }
          update(id) { return this.http.patch(`${this.base}/${id}`, {}) }
        }
        --- routes
        GET /api/cats Cats.all
        PATCH /api/cats/{id} Cats.update
        --- requests
        CatService.all GET /api/cats
        CatService.update PATCH /api/cats/{id}
    """,
    "Hono": """
        --- src/books.ts
        import { Hono } from 'hono'
        const books = new Hono().get('/', (c) => c.json([])).post('/:id{[0-9]+}', save)
        books.on('PUT', '/all', save)
        function save(c) {}
        export default books
        --- src/index.ts
        import { Hono } from 'hono'
        import books from './books'
        export const app = new Hono().basePath('/api')
        app.route('/books', books)
        --- src/index.test.ts
        function saves() { app.request('/api/books/7', { method: 'POST' }) }
        --- routes
        GET /api/books books.handler of GET
        POST /api/books/{id} save
        PUT /api/books/all save
        --- requests
        saves POST /api/books/{id}
    """,
    "Next": """
        --- next.config.mjs
        --- src/app/api/notes/[id]/route.ts
        export async function GET() {}
        export const DELETE = async () => {}
        --- src/app/(shop)/cart/page.tsx
        export default function Cart() { const { data } = useSWR(`/api/notes/${id}`, fetcher) }
        --- src/pages/api/files/[...name].ts
        export default function files() {}
        --- src/pages/_app.tsx
        export default function App() { fetch('/api/files/a/b', { method: 'POST' }) }
        function Menu() { return <Link href="/cart" /> }
        function leave() { router.push(`/cart`); fetch(new URL("../../cart", import.meta.url)) }
        --- routes
        GET /api/notes/{id} GET
        DELETE /api/notes/{id} DELETE
        GET /cart Cart
        ANY /api/files/{*name} files
        --- requests
        Cart GET /api/notes/{id}
        App ANY /api/files/{*name}
        Menu GET /cart
        leave GET /cart
    """,
    "Nuxt": """
        --- nuxt.config.ts
        --- server/api/todos/[id].patch.ts
        export default defineEventHandler(() => 1)
        --- server/api/todos/index.ts
        export default defineEventHandler(() => 1)
        --- app/pages/todos.vue
        <script setup>
        function load() { useFetch(() => '/api/todos') }
        function toggle(todo) { $fetch(`/api/todos/${todo.id}`, { method: 'PATCH' }) }
        </script>
        --- routes
        PATCH /api/todos/{id}
        ANY /api/todos
        GET /todos
        --- requests
        load ANY /api/todos
        toggle PATCH /api/todos/{id}
    """,
    "Spring": """
        --- src/shop/Paths.java
        package shop;
        public class Paths { public static final String ORDERS = "/api/orders"; }
        --- src/shop/Orders.java
        package shop;
        @RestController @RequestMapping(Paths.ORDERS)
        public class Orders {
          @GetMapping public void all() {}
          @PutMapping(value = {"/{id}", "/by/{id:\\\\d+}"}) public void put() {}
          @RequestMapping(path = "search", method = RequestMethod.POST) public void search() {}
        }
        --- src/shop/Pets.kt
        package shop
        @RequestMapping("/pets")
        class Pets {
          @DeleteMapping("/{id}")
          fun drop() {}
        }
        --- src/other/Remote.java
        package other;
        @FeignClient(name = "shop", path = "/api")
        interface Remote { @GetMapping("/orders") void orders(); }
        --- src/shop/OrdersTest.java
        package shop;
        class OrdersTest {
          void puts() { mvc.perform(put("/api/orders/{id}", 1)); }
          void searches() { rest.exchange("http://localhost:" + port + "/api/orders/search", HttpMethod.POST, e); }
          void drops() { client.delete().uri("/pets/3").exchange(); }
        }
        --- routes
        GET /api/orders Orders.all
        PUT /api/orders/{id} Orders.put
        PUT /api/orders/by/{id} Orders.put
        POST /api/orders/search Orders.search
        DELETE /pets/{id} Pets.drop
        --- requests
        Remote.orders GET /api/orders
        OrdersTest.puts PUT /api/orders/{id}
        OrdersTest.searches POST /api/orders/search
        OrdersTest.drops DELETE /pets/{id}
    """,
    "Gin": """
        --- go.mod
        module example.com/shop
        --- main.go
        package main
        import ("example.com/shop/users"; "github.com/gin-gonic/gin")
        func main() {
            r := gin.Default()
            v1 := r.Group("/api").Group("/v1")
            { users.Register(v1.Group("/users"), r) }
        }
        --- users/users.go
        package users
        import "github.com/gin-gonic/gin"
        type Handler struct{}
        func (h *Handler) Get(c *gin.Context) { c.Get("user") }
        func Auth(c *gin.Context) {}
        func Register(group *gin.RouterGroup, public gin.IRoutes) {
            h := &Handler{}
            group.GET(":id", Auth, h.Get)
            group.POST("", func(c *gin.Context) {})
            public.Any("/ping", h.Get)
        }
        --- users/users_test.go
        package users
        func TestGet(t *testing.T) { httptest.NewRequest(http.MethodGet, fmt.Sprintf("/api/v1/users/%d", 1), nil) }
        func TestAdd(t *testing.T) { perform(r, "POST", "/api/v1/users") }
        --- routes
        GET /api/v1/users/{id} Handler.Get
        POST /api/v1/users Register.handler of POST
        ANY /ping Handler.Get
        --- requests
        TestGet GET /api/v1/users/{id}
        TestAdd POST /api/v1/users
    """,
    "Echo": """
        --- main.go
        package main
        import "github.com/labstack/echo/v4"
        func show(c echo.Context) error { return nil }
        func logged(c echo.Context) error { return nil }
        func main() { e := echo.New(); admin := e.Group("/admin", logged); admin.GET("/files/*", show, logged) }
        --- routes
        GET /admin/files/{*} show
    """,
    "chi": """
        --- main.go
        package main
        import ("net/http"; "github.com/go-chi/chi/v5")
        func list(w http.ResponseWriter, r *http.Request) { r.Header.Get("a"); http.Post("/articles", "x", body) }
        func admin() http.Handler { r := chi.NewRouter(); r.Get("/accounts", list); return r }
        func tags(r chi.Router) { r.Method("PUT", "/", list) }
        func main() {
            r := chi.NewRouter()
            r.Route("/articles", func(r chi.Router) {
                r.With(paginate).Post("/", list)
                r.Group(func(r chi.Router) { r.Delete("/{id:[0-9]+}", list) })
                r.Route("/tags", tags)
            })
            r.Mount("/admin", admin())
        }
        --- routes
        POST /articles list
        DELETE /articles/{id} list
        PUT /articles/tags list
        GET /admin/accounts list
        --- requests
        list POST /articles
    """,
    "net/http": """
        --- main.go
        package main
        import "net/http"
        type server struct{ mux *http.ServeMux }
        func (s *server) item(w http.ResponseWriter, r *http.Request) {}
        func (s *server) routes() {
            api := http.NewServeMux()
            api.HandleFunc("GET /items/{id}", s.item)
            api.Handle("POST /files/{name...}", logged(http.HandlerFunc(s.item)))
            s.mux.Handle("/v2/", http.StripPrefix("/v2", api))
            http.HandleFunc("/{$}", s.item)
            r := mux.NewRouter().PathPrefix("/old").Subrouter()
            r.HandleFunc("/a", s.item).Methods("PUT")
        }
        --- routes
        GET /v2/items/{id} server.item
        POST /v2/files/{*name} server.item
        ANY / server.item
        PUT /old/a server.item
    """,
    "Axum": """
        --- Cargo.toml
        [package]
        name = "shop"
        --- src/main.rs
        use axum::{routing::get, Router};
        mod users;
        fn app() -> Router {
            let api = Router::new().nest("/users", users::router()).route("/up", get(|| async { "ok" }));
            Router::new().nest("/api", api).layer(trace())
        }
        async fn check(client: Client, base: &str) { client.delete(&format!("{}/api/users/{id}", base)).send().await; }
        --- src/users.rs
        use axum::{routing::get, Router};
        pub fn router() -> Router { Router::new().route("/{id}", get(show).delete(remove)) }
        async fn show() {}
        async fn remove() {}
        --- routes
        GET /api/users/{id} show
        DELETE /api/users/{id} remove
        GET /api/up app.handler of GET /up
        --- requests
        check DELETE /api/users/{id}
    """,
    "Actix": """
        --- Cargo.toml
        [package]
        name = "shop"
        --- src/main.rs
        use actix_web::{get, web, App};
        #[get("/{id}")]
        async fn show() {}
        async fn add() {}
        fn config(cfg: &mut web::ServiceConfig) {
            cfg.service(web::resource("/orders").route(web::post().to(add)));
        }
        fn main() {
            HttpServer::new(|| App::new()
                .service(web::scope("/api").service(web::scope("/users").service(show)).configure(config))
                .route("/hey", web::put().to(add)));
        }
        async fn probe() { test::TestRequest::post().uri("/api/orders").to_request(); }
        --- routes
        GET /api/users/{id} show
        POST /api/orders add
        PUT /hey add
        --- requests
        probe POST /api/orders
    """,
    "Rails": """
        --- config/routes.rb
        Rails.application.routes.draw do
          root "home#index"
          namespace :admin do
            resources :posts, only: %i[index update] do
              member { post :publish }
              resources :comments, only: [:create]
            end
          end
          get "/about(/:lang)" => "home#about", as: :about
          get "/files", to: "home#index", path: nil
        end
        --- app/controllers/home_controller.rb
        class HomeController
          def index; redirect_to admin_posts_path; end
        end
        --- app/controllers/admin/posts_controller.rb
        module Admin
          class PostsController
            def update; end
            def publish; end
          end
        end
        --- test/posts_test.rb
        class PostsTest
          def publishes; post publish_admin_post_url(@post); end
          def updates; patch "/admin/posts/#{@post.id}", params: {}; end
        end
        --- routes
        GET / HomeController.index
        GET /about HomeController
        GET /files HomeController.index
        GET /admin/posts Admin.PostsController
        PATCH /admin/posts/{id} Admin.PostsController.update
        PUT /admin/posts/{id} Admin.PostsController.update
        POST /admin/posts/{id}/publish Admin.PostsController.publish
        POST /admin/posts/{post_id}/comments
        --- requests
        PostsTest.publishes POST /admin/posts/{id}/publish
        PostsTest.updates PATCH /admin/posts/{id}
        --- links
        app/controllers/home_controller.rb#HomeController.index uses config/routes.rb#GET /admin/posts
    """,
    "Laravel": r"""
        --- routes/api.php
        <?php
        use App\Http\Controllers\Photos;
        Route::prefix('v1')->middleware('auth')->group(function () {
            Route::apiResource('photos', Photos::class)->only(['index', 'destroy']);
            Route::group(['prefix' => 'old'], function () { Route::post('up', 'Photos@index')->name('up'); });
        });
        Route::controller(Photos::class)->group(function () { Route::get('/all/{page?}', 'index'); });
        Route::middleware('x')->put('/one', [Photos::class, 'destroy']);
        --- app/Http/Controllers/Photos.php
        <?php
        namespace App\Http\Controllers;
        class Photos { function index() { return route('up'); } function destroy() {} }
        --- tests/PhotoTest.php
        <?php
        class PhotoTest {
          protected string $endpoint = '/api/v1/photos';
          function drops($p, $request) { $this->deleteJson("{$this->endpoint}/{$p->id}"); $request->get('all'); }
        }
        --- routes
        GET /api/v1/photos Photos.index
        DELETE /api/v1/photos/{photo} Photos.destroy
        POST /api/v1/old/up Photos.index
        GET /api/all/{page?} Photos.index
        PUT /api/one Photos.destroy
        --- requests
        PhotoTest.drops DELETE /api/v1/photos/{photo}
        --- links
        app/Http/Controllers/Photos.php#Photos.index uses routes/api.php#POST /api/v1/old/up
    """,
    "ASP.NET": """
        --- Api/Base.cs
        namespace Shop;
        [ApiController, Route("api/[controller]")]
        public class Base : ControllerBase {}
        --- Api/OrdersController.cs
        namespace Shop;
        public class OrdersController : Base {
          [HttpGet("{id:int}")] public Order Get(int id) => null;
          [HttpPost, Route("[action]")] public void Cancel() {}
          [HttpGet("/health")] public void Health() {}
        }
        public class HomeController : Controller { public IActionResult About() => View(); }
        public static class Todos {
          public static void MapTodos(this IEndpointRouteBuilder app) { app.MapGroup("/todos").MapDelete("/{id}", Drop); }
          static void Drop() {}
        }
        --- Api/Program.cs
        using Shop;
        var app = builder.Build();
        app.MapGroup("/v2").MapTodos();
        --- Web/Client.cs
        class Client { void Load(int id) { http.GetFromJsonAsync<Order>($"api/orders/{id}"); } }
        --- routes
        GET /api/Orders/{id} OrdersController.Get
        POST /api/Orders/Cancel OrdersController.Cancel
        GET /health OrdersController.Health
        ANY /Home/About HomeController.About
        DELETE /v2/todos/{id} Todos.Drop
        --- requests
        Client.Load GET /api/Orders/{id}
    """,
    "clients in any language": r"""
        --- api/app.mjs
        import express from 'express'
        const V = '/api', app = express(), v1 = express.Router(), orderRoutes = express.Router()
        orderRoutes.post('/orders', add).delete('/orders/:id', add)
        v1.use(orderRoutes)
        app.use(`${V}/v1`, v1)
        function add() {}
        --- a.py
        def py(self, i): return self._request("DELETE", f"orders/{i}")
        --- a.go
        package c
        func golang(c *Client) { http.NewRequestWithContext(ctx, http.MethodPost, c.base+"/api/v1/orders", body) }
        --- A.java
        class A { void java() { HttpRequest.newBuilder().uri(URI.create(base + "/api/v1/orders")).POST(body); } }
        --- a.dart
        void dart() { http.post(Uri.parse('$base/api/v1/orders')); }
        --- a.swift
        func swift() { AF.request("\(base)/api/v1/orders", method: .post) }
        --- a.sh
        shell() {
          curl -s -X DELETE "$HOST/api/v1/orders/7"
          curl -d '{}' https://example.org/api/v1/orders
        }
        --- a.ts
        export const query = builder.mutation({ query: (id) => ({ url: `orders/${id}`, method: 'DELETE' }) })
        export const made = (id) => request({ path: `/orders/{id}`.replace('{id}', id), method: 'DELETE' })
        --- routes
        POST /api/v1/orders add
        DELETE /api/v1/orders/{id} add
        --- requests
        py DELETE /api/v1/orders/{id}
        golang POST /api/v1/orders
        A.java POST /api/v1/orders
        dart POST /api/v1/orders
        swift POST /api/v1/orders
        shell DELETE /api/v1/orders/{id}
        query.query DELETE /api/v1/orders/{id}
        made DELETE /api/v1/orders/{id}
    """,
    "OpenAPI": """
        --- openapi.yaml
        openapi: 3.0.1
        servers: [{url: "https://pets.example.com/v3"}]
        paths:
          /pets/{petId}:
            get: {operationId: showPet}
            parameters: []
        --- src/PetController.java
        class PetController { void showPet() {} }
        --- sdk/pets.ts
        export const show = (id) => __request(OpenAPI, { method: 'GET', url: '/pets/{petId}', path: { id } })
        --- routes
        GET /v3/pets/{petId} PetController.showPet
        --- requests
        show GET /v3/pets/{petId}
    """,
}

WIRED = {
    "SQLAlchemy and Alembic": """
        --- models.py
        class Order(Base):
            __tablename__ = "orders"
        class Item(SQLModel, table=True): ...
        --- versions/one.py
        from alembic import op
        def upgrade(): op.create_table("orders")
        --- versions/two.py
        from alembic import op
        def upgrade(): op.add_column("orders", c)
        --- report.py
        def run(): db.execute("select id from item")
        --- links
        models.py#Order uses versions/one.py#orders
        versions/two.py#upgrade writes versions/one.py#orders
        report.py#run reads models.py#item
    """,
    "Django's models": """
        --- shop/models.py
        class Order(models.Model): ...
        class Stamped(models.Model):
            class Meta:
                abstract = True
        class Line(Stamped):
            price = models.IntegerField()
            class Meta:
                db_table = "lines"
        --- shop/migrations/0001.py
        class Migration(migrations.Migration):
            operations = [migrations.CreateModel(name="Order"), migrations.CreateModel(name="Stamped"),
                migrations.CreateModel(name="Line", options={"db_table": "lines"})]
        --- shop/migrations/0002.py
        class Migration(migrations.Migration):
            operations = [migrations.AddField(model_name="order", name="paid")]
        --- links
        shop/models.py#Order uses shop/migrations/0001.py#shop_order
        shop/models.py#Line uses shop/migrations/0001.py#lines
        shop/migrations/0002.py#Migration writes shop/migrations/0001.py#shop_order
        not shop/models.py#Stamped uses shop/migrations/0001.py#shop_stamped
    """,
    "other ORMs": """
        --- schema.sql
        create table owners (first_name text, age int); create table pet_type (id int);
        create table categories (id int); create table people (id int); create table vets (id int);
        create table visits (id int); create table blogs (id int); create table post_rows (id int);
        create trigger aged after update on owners for each row execute function grow();
        --- Owner.java
        @Entity
        @Table(name = "owners")
        class Owner { String firstName; }
        --- PetType.java
        @Entity class PetType {}
        --- models.go
        package m
        import "gorm.io/gorm"
        type Category struct { gorm.Model }
        type Visit struct { gorm.Model }
        func (Visit) TableName() string { return "vets" }
        --- person.rb
        class Person < ApplicationRecord
        end
        --- schema.prisma
        model VetVisit {
          id Int @id
          @@map("visits")
        }
        model Vet {
          visits VetVisit[]
        }
        --- visits.ts
        export const all = () => prisma.vetVisit.findMany()
        --- Db.cs
        class Db : DbContext {
          public DbSet<Blog> Blogs { get; set; }
          public DbSet<Post> Posts { get; set; }
          void Build(ModelBuilder b) { b.Entity<Post>().ToTable("post_rows"); }
        }
        --- Blog.cs
        class Blog {}
        class Post {}
        --- links
        Owner.java#Owner uses schema.sql#owners.first_name
        not Owner.java#Owner uses schema.sql#owners.age
        PetType.java#PetType uses schema.sql#pet_type
        models.go#Category uses schema.sql#categories
        models.go#Visit uses schema.sql#vets
        not models.go#Visit uses schema.sql#visits
        person.rb#Person uses schema.sql#people
        schema.prisma#VetVisit uses schema.sql#visits
        not schema.prisma#Vet uses schema.prisma#VetVisit
        visits.ts#all uses schema.prisma#VetVisit
        Blog.cs#Blog uses schema.sql#blogs
        Blog.cs#Post uses schema.sql#post_rows
        schema.sql#aged uses schema.sql#owners
    """,
    "Ent": """
        --- schema.sql
        create table categories (id int); create table auth_tokens (id int); create table staff (id int);
        --- ent/schema/schema.go
        package schema
        type Category struct {
            ent.Schema
        }
        type Worker struct {
            ent.Schema
        }
        func (Worker) Annotations() []schema.Annotation {
            return []schema.Annotation{entsql.Annotation{Table: "staff"}}
        }
        type AuthToken struct {
            mixin.Schema
        }
        --- store.go
        package store
        import "example.com/shop/ent"
        func List(client *ent.Client) { client.Category.Query().All(ctx) }
        func Revoke(tx *ent.Tx) {
            tx.AuthToken.
                DeleteOneID(id).Exec(ctx)
        }
        func Forget() { cache.Category.Delete(id) }
        --- links
        ent/schema/schema.go#Category uses schema.sql#categories
        ent/schema/schema.go#Worker uses schema.sql#staff
        not ent/schema/schema.go#AuthToken uses schema.sql#auth_tokens
        store.go#List reads schema.sql#categories
        store.go#Revoke writes schema.sql#auth_tokens
        not store.go#Forget writes schema.sql#categories
    """,
    "MyBatis": """
        --- schema.sql
        create table parcel (id int);
        --- ParcelMapper.xml
        <mapper namespace="post.ParcelMapper">
          <sql id="all">select id from parcel</sql>
          <select id="late" resultType="Parcel"><include refid="all"/> <if test="x">where id = #{id}</if></select>
          <delete id="drop"><![CDATA[ delete from parcel where id < #{id} ]]></delete>
        </mapper>
        --- post/ParcelMapper.java
        package post;
        interface ParcelMapper { Parcel late(); void drop(); }
        --- post/Parcel.java
        package post;
        class Parcel {}
        --- links
        post/ParcelMapper.java#ParcelMapper.late calls ParcelMapper.xml#late
        ParcelMapper.xml#late uses ParcelMapper.xml#all
        ParcelMapper.xml#late uses post/Parcel.java#Parcel
        ParcelMapper.xml#all reads schema.sql#parcel
        ParcelMapper.xml#drop writes schema.sql#parcel
        ParcelMapper.xml#drop refers post/ParcelMapper.java#ParcelMapper.drop
    """,
    "components": """
        --- components/base/Button.vue
        <template><b/></template>
        --- components/Chart.vue
        <template><b/></template>
        --- ui/Chart.vue
        <template><b/></template>
        --- ui/pager/index.vue
        <template><b/></template>
        --- main.js
        import Paging from './ui/pager'
        Vue.component('Pagination', Paging)
        --- pages/home.vue
        <template><LazyBaseButton/><pagination/><Chart/></template>
        <script setup>import Chart from '../ui/Chart.vue'</script>
        --- ng/hero.component.ts
        @Component({ selector: 'app-hero', templateUrl: './hero.component.html' })
        export class Hero {}
        --- ng/hero.component.html
        <p></p>
        --- ng/list.component.html
        <app-hero [hero]="x"></app-hero>
        --- links
        pages/home.vue calls components/base/Button.vue
        pages/home.vue calls ui/pager/index.vue
        not pages/home.vue calls components/Chart.vue
        ng/list.component.html calls ng/hero.component.ts#Hero
        ng/hero.component.ts#Hero reads ng/hero.component.html
    """,
    "templates": """
        --- blog/views.py
        def index(request): return render(request, "blog/index.html")
        --- blog/templates/blog/index.html
        {% extends "base.html" %}
        --- templates/base.html
        --- app/controllers/users_controller.rb
        class UsersController
          def show
          end
        end
        --- app/views/users/show.html.erb
        <%= render "card" %>
        --- app/views/users/_card.html.erb
        --- Shop.php
        <?php function cart() { return view('shop.cart'); }
        --- resources/views/shop/cart.blade.php
        --- Owners.java
        @Controller class Owners { String list() { return "owners/list"; } }
        --- resources/templates/owners/list.html
        --- HomeController.cs
        class HomeController { IActionResult About() { return View(); } }
        --- Views/Home/About.cshtml
        --- site.js
        function home(req, res) { res.render('home') }
        --- views/home.pug
        --- links
        blog/views.py#index includes blog/templates/blog/index.html
        blog/templates/blog/index.html includes templates/base.html
        app/controllers/users_controller.rb#UsersController.show includes app/views/users/show.html.erb
        app/views/users/show.html.erb includes app/views/users/_card.html.erb
        Shop.php#cart includes resources/views/shop/cart.blade.php
        Owners.java#Owners.list includes resources/templates/owners/list.html
        HomeController.cs#HomeController.About includes Views/Home/About.cshtml
        site.js#home includes views/home.pug
    """,
    "Protobuf": """
        --- common.proto
        syntax = "proto3";
        package shop;
        message Empty {}
        --- shop.proto
        syntax = "proto3";
        package shop;
        import "common.proto";
        service Cart {
          rpc AddItem(Empty) returns (Empty);
        }
        --- cart.py
        class Server(shop_pb2_grpc.CartServicer):
            def AddItem(self, request, context): ...
        def buy(channel): shop_pb2_grpc.CartStub(channel).AddItem(x)
        --- cart.go
        package main
        func (s *server) AddItem(ctx context.Context, in *pb.Empty) (*pb.Empty, error) { return nil, nil }
        --- CartService.java
        class CartService extends CartGrpc.CartImplBase {
          public void addItem(Empty request) {}
        }
        --- basket.py
        class Basket:
            def add_item(self): ...
        --- links
        shop.proto#Cart.AddItem uses common.proto#Empty
        cart.py#Server.AddItem inherits shop.proto#Cart.AddItem
        cart.py#buy requests shop.proto#Cart.AddItem
        cart.go#server.AddItem inherits shop.proto#Cart.AddItem
        CartService.java#CartService.addItem inherits shop.proto#Cart.AddItem
        not basket.py#Basket.add_item inherits shop.proto#Cart.AddItem
    """,
    "GraphQL": """
        --- types.graphql
        type Book { title: String }
        --- schema.graphql
        type Query {
          books(first: Int): [Book]
        }
        type Mutation {
          addBook(title: String): Book
        }
        --- resolvers.js
        export const resolvers = {
          Query: {
            books: async () => [],
          },
        }
        --- resolver.go
        package graph
        func (r *mutationResolver) AddBook(ctx context.Context) {}
        --- Books.java
        class Books {
          @QueryMapping
          List<Book> books() {}
        }
        --- page.ts
        export const ALL = gql`
          query All($n: Int) { mine: books(first: $n) { title } }`
        --- links
        schema.graphql#Query.books uses types.graphql#Book
        resolvers.js#resolvers.books inherits schema.graphql#Query.books
        resolver.go#mutationResolver.AddBook inherits schema.graphql#Mutation.addBook
        Books.java#Books.books inherits schema.graphql#Query.books
        page.ts#ALL requests schema.graphql#Query.books
    """,
    "deployment": """
        --- chart/values.yaml
        image:
          tag: v1
        replicas: 2
        --- chart/templates/_helpers.tpl
        {{- define "shop.name" -}}x{{- end }}
        --- chart/templates/pod.yaml
        name: {{ include "shop.name" . }}
        image: "x:{{ .Values.image.tag }}"
        --- deploy/compose.yaml
        services:
          api:
            build:
              context: ../api
              dockerfile: Dockerfile.prod  # context: ../old
              # dockerfile: Dockerfile.dev
            environment:
              - DB_URL=x
          web:
            build: .
        --- deploy/Dockerfile
        FROM scratch
        --- api/Dockerfile.prod
        FROM scratch
        ENV PORT=80
        --- api/db.go
        package api
        func open() { os.Getenv("DB_URL") }
        --- api/port.js
        const port = env.PORT
        --- links
        chart/templates/pod.yaml#image reads chart/values.yaml#image.tag
        not chart/templates/pod.yaml#image reads chart/values.yaml#replicas
        chart/templates/pod.yaml#name calls chart/templates/_helpers.tpl
        deploy/compose.yaml#services.api.build includes api/Dockerfile.prod
        deploy/compose.yaml#services.web.build includes deploy/Dockerfile
        api/db.go#open reads deploy/compose.yaml#env:DB_URL
        api/port.js#port reads api/Dockerfile.prod#env:PORT
    """,
}
